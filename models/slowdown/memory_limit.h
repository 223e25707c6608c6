// Physical memory as a limit: the `total` of MEMORY_MB less its `reserved`, whatever the allocation ratio.
#pragma once

#include "models/slowdown/term.h"

namespace berth {

// The share of the node's physical memory that is in use at present; NaN if no sample tells.
float memory_in_use(const Node& node);

inline bool is_past_its_memory(const Node& node) { return memory_in_use(node) > 1; }

// The shares that would be in use with a newcomer, guesses included; 0 where nothing is measured.
struct MemoryOutlook {
  float present = 0;
  float fullest = 0;  // In any hour of the forecast.
};
MemoryOutlook memory_with(const Node& node, const Newcomer& newcomer);

}  // namespace berth

// The allocation ratios that the measured demand would bear.
#pragma once

#include <string>

#include "core/fleet.h"

namespace berth::answers {

// Each is claims over physical capacity. What is not known is NaN.
struct Ratio {
  double configured = NAN;
  double claimed = NAN;
  double advised = NAN;
};

struct PoolRatios {
  std::string zone;
  std::string type;
  std::int64_t nodes = 0;
  std::int64_t measured = 0;
  Ratio cpu;
  Ratio memory;
};

// For each zone and node type, if its nodes were filled with more of the workloads that they have.
std::vector<PoolRatios> advise_ratios(const Fleet& fleet, float max_slowdown);

}  // namespace berth::answers

// Whom to evict, so that a workload fits: the fewest, then the least important, then the smallest.
#pragma once

#include "service/scheduler/evaluation.h"

namespace berth {

struct Eviction {
  NodeId node = 0;
  std::vector<const Consumer*> victims;
};

// Victims are preemptible, of lower priority, at rest, and promised to nobody else.
std::optional<Eviction> choose_victims(const Fleet& fleet, const Chain& chain, const Workload& workload,
                                       const NodeSet& among);

}  // namespace berth

// How many newcomers can be added while any one domain can still fail.
#pragma once

#include "core/fleet.h"

namespace berth {

struct Survival {
  std::int64_t count = 0;
  bool is_lower_bound = false;  // A search gave up.
};

// By NodeId, `allowed` is how many may be added to each node, and `places` how many it could take after a failure.
Survival count_surviving(const Fleet& fleet, const Symbol& scope, const Workload& newcomer,
                         const std::vector<std::int64_t>& allowed, const std::vector<std::int64_t>& places,
                         double seconds);

}  // namespace berth

// How many newcomers can be added while any one domain that can fail now still can.
#pragma once

#include "core/plugin.h"

namespace berth {

struct Survival {
  std::int64_t count = 0;
  bool is_lower_bound = false;  // A better spread might take more.
};

// By NodeId, `allowed` is how many may be added to each node, and `places` how many it could take after a failure.
Survival count_surviving(const Fleet& fleet, const Symbol& scope, Filters node_filters, const Workload& newcomer,
                         const std::vector<std::int64_t>& allowed, const std::vector<std::int64_t>& places,
                         double seconds);

}  // namespace berth

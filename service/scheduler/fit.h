// Which providers of a node would hold a workload's claim.
#pragma once

#include <vector>

#include "core/fleet.h"

namespace berth {

bool can_fit(const Fleet& fleet, const Node& node, const Workload& workload);

// Empty if it does not fit.
std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload);

}  // namespace berth

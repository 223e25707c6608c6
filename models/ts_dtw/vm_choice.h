// TS-DTW's second level (Algorithm 2): the VM within a server.
#pragma once

#include <vector>

#include "core/fleet.h"

namespace berth {

// The node's children that have CPUs: fewest applications first, then the greatest Gain (Eq. 11). A pair's gain comes
// from the history records, or else from the node's matrix.
std::vector<const Provider*> vms_by_preference(const Fleet& fleet, const Node& node, const Symbol& newcomer);

}  // namespace berth

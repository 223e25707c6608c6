// Emptying nodes of a full fleet, where a workload often has a place only once others have left it.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// Adds moves, and settles each node that they empty. Ties go to the first of `order`. `limit` is as in
// `is_within_slowdown`.
void empty_by_counting(Proposal& proposal, std::span<const NodeId> order, const Motive& motive, double limit);

}  // namespace berth

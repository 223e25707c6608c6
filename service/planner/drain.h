// Emptying nodes, whatever that costs.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// Moves as many of their workloads as it can, and others only to make room for those.
void drain(Proposal& proposal, std::span<const NodeId> nodes);

// Adds those that are left to `plan.stranded`, and counts them.
std::size_t list_stranded(const Proposal& proposal, std::span<const NodeId> nodes, Plan& plan);

}  // namespace berth

// A plan's effect on failover, as GET /v1/capacity/failover would report it afterwards.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// A goal's search goes by amounts, and this by every rule. It takes back the goal's last steps until all the domains
// that could fail before them still can. A goal calls it last.
void take_back_what_uncovers(Proposal& proposal, Plan& plan);

// Tells in the plan which domains a drain or a broken rule leaves uncovered, and whether failover held the goal back.
void name_uncovered(const Proposal& proposal, std::span<const NodeId> drained, Plan& plan);

}  // namespace berth

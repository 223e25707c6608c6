// Puts a proposal's moves into waves that may run at once.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// Fills in the plan's moves, and all that it predicts of them.
void write_moves(const Proposal& proposal, Plan& plan);

}  // namespace berth

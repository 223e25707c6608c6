// What a plan says of its moves, and of what it left undone.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// A move's `why` in a sentence. `before` and `after` are the fleet on either side of its step.
std::string reason_for(const Proposal& proposal, const Proposal::Step& step, const Relocation& move,
                       const Fleet& before, const Fleet& after);

// The commonest reasons for which a goal may not move workloads, with their counts; empty if it may move all.
std::string who_may_not_move(const Proposal& proposal);

// Adds what the plan's reader should know of its search: old samples, losses that it had to accept, and time.
void add_cautions(const Proposal& proposal, Plan& plan);

}  // namespace berth

// Mending what breaks a rule now. Every goal starts with it.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// Adds what it cannot mend to `plan.stranded`. Returns a sentence for the plan's reason, or nothing if all rules hold.
std::string mend_rules(Proposal& proposal, Plan& plan);
// The same for nodes that have more memory in use than they have.
std::string mend_memory(Proposal& proposal, Plan& plan);
// Takes back a goal's last steps until the budget has the moves that `mend_memory` needs. If the whole budget is
// too small, the goal's steps stay: they lessen every shortage, where mending would spend all on the fullest nodes.
void leave_moves_for_memory(Proposal& proposal);

}  // namespace berth

// Mending what breaks a rule now. Every goal starts with it.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

// Adds what it cannot mend to `plan.stranded`. Returns a sentence for the plan's reason, or nothing if all rules hold.
std::string mend_rules(Proposal& proposal, Plan& plan);
// The same for nodes that have more memory in use than they have.
std::string mend_memory(Proposal& proposal, Plan& plan);
// How many moves beyond the budget `mend_memory` would need, counted up to about one budget more.
std::size_t moves_lacking_for_memory(Proposal proposal);

}  // namespace berth

// What a plan is for. A goal is one file in goals/, with a GoalRegistration.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

struct Goal {
  std::string_view name;
  // Adds moves to a proposal that has mended the rules, and says in the plan what it did. With a larger budget it
  // must do no worse, so its search may not depend on the budget.
  void (*pursue)(Proposal& proposal, Plan& plan) = nullptr;
  // One of its moves in a sentence, from the fleet on either side of it.
  std::string (*explain)(const Fleet& before, const Fleet& after, const Chain& chain, const Relocation& move) = nullptr;
  // What it lowers, and that figure's name. With neither, that is the summed cost. With a name alone, the goal sets
  // the plan's scores itself, and its moves stand whatever they do to the cost.
  double (*score)(const Fleet& fleet) = nullptr;
  std::string_view score_name;
  bool evacuates = false;  // It also finds homes for the workloads of nodes that are down.
  // It weighs memory with all else, and so finds moves that mend several shortages at once. Nodes past their memory are
  // then relieved after it, and it must leave the moves for that.
  bool weighs_memory = false;
};

// Null if there is none of that name.
const Goal* find_goal(std::string_view name);
// What to say of a name that is none.
std::string no_such_goal(std::string_view name);
// Throws Error, naming the field.
const Goal& require_goal(std::string_view name);

// Define one at namespace scope.
struct GoalRegistration {
  explicit GoalRegistration(const Goal& goal) noexcept;
};

}  // namespace berth

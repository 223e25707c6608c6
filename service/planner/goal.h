// What a plan is for. A goal is one file in goals/, and a line of the table in goal.cpp.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

struct Goal {
  std::string_view name;
  // Adds moves to a proposal that has mended the rules, and returns a sentence for the plan's reason. With a larger
  // budget it must do no worse, so its search may not depend on the budget.
  std::string (*pursue)(Proposal& proposal, Plan& plan) = nullptr;
  // What it lowers, and that figure's name. Null if that is the summed cost.
  double (*score)(const Fleet& fleet) = nullptr;
  std::string_view score_name;
};

// Null if there is none of that name.
const Goal* find_goal(std::string_view name);
// What to say of a name that is none.
std::string no_such_goal(std::string_view name);
// Throws Error, naming the field.
const Goal& require_goal(std::string_view name);

std::string lower_slowdown(Proposal& proposal, Plan& plan);
std::string balance(Proposal& proposal, Plan& plan);
double summed_deviation(const Fleet& fleet);
std::string consolidate(Proposal& proposal, Plan& plan);
double nodes_in_use(const Fleet& fleet);

}  // namespace berth

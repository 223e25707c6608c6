// The goal `repair`: mend broken rules, which every plan does first, and nothing else.
#include "service/planner/goal.h"

namespace berth {
namespace {

void only_repair(Proposal& /*proposal*/, Plan& plan) {
  if (plan.reason.empty()) plan.say("No rule is broken.");
}

const GoalRegistration kRepairGoal({.name = "repair", .pursue = only_repair, .evacuates = true});

}  // namespace
}  // namespace berth

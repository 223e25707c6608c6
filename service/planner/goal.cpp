#include "service/planner/goal.h"

#include "base/text.h"

namespace berth {
namespace {

void only_repair(Proposal& /*proposal*/, Plan& plan) {
  if (plan.reason.empty()) plan.say("No rule is broken.");
}

constexpr Goal kRepairGoal{.name = "repair", .pursue = only_repair, .evacuates = true};
constexpr std::array kGoals{&kSlowdownGoal, &kBalanceGoal, &kConsolidateGoal, &kRepairGoal};

}  // namespace

const Goal* find_goal(std::string_view name) {
  const auto* found = std::ranges::find(kGoals, name, &Goal::name);
  return found != kGoals.end() ? *found : nullptr;
}

std::string no_such_goal(std::string_view name) {
  std::vector<std::string> names;
  for (const Goal* goal : kGoals) names.emplace_back(goal->name);
  return fmt::format("{} is not one of {}{}", quote(name), join(names), suggestion(name, names));
}

const Goal& require_goal(std::string_view name) {
  const Goal* goal = find_goal(name);
  if (goal == nullptr) invalid("goal: {}", no_such_goal(name));
  return *goal;
}

}  // namespace berth

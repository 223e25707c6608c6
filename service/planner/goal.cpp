#include "service/planner/goal.h"

#include "base/text.h"

namespace berth {
namespace {

std::string only_repair(Proposal& /*proposal*/, Plan& plan) { return plan.reason.empty() ? "No rule is broken." : ""; }

constexpr std::array kGoals{
    Goal{"slowdown", lower_slowdown},
    Goal{"balance", balance, summed_deviation, "deviation"},
    Goal{"consolidate", consolidate, nodes_in_use, "nodes_in_use"},
    Goal{"repair", only_repair},
};

}  // namespace

const Goal* find_goal(std::string_view name) {
  const auto* found = std::ranges::find(kGoals, name, &Goal::name);
  return found != kGoals.end() ? found : nullptr;
}

std::string no_such_goal(std::string_view name) {
  std::vector<std::string> names;
  for (const Goal& goal : kGoals) names.emplace_back(goal.name);
  return fmt::format("{} is not one of {}{}", quote(name), join(names), suggestion(name, names));
}

const Goal& require_goal(std::string_view name) {
  const Goal* goal = find_goal(name);
  if (goal == nullptr) invalid("goal: {}", no_such_goal(name));
  return *goal;
}

}  // namespace berth

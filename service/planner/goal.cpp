#include "service/planner/goal.h"

namespace berth {
namespace {

std::map<std::string_view, Goal>& registered_goals() {
  static std::map<std::string_view, Goal> goals;
  return goals;
}

}  // namespace

GoalRegistration::GoalRegistration(const Goal& goal) noexcept { registered_goals().emplace(goal.name, goal); }

const Goal* find_goal(std::string_view name) {
  const auto found = registered_goals().find(name);
  return found != registered_goals().end() ? &found->second : nullptr;
}

std::string no_such_goal(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& entry : registered_goals()) names.emplace_back(entry.first);
  return fmt::format("{} is not one of {}{}", quote(name), join(names), suggestion(name, names));
}

const Goal& require_goal(std::string_view name) {
  const Goal* goal = find_goal(name);
  if (goal == nullptr) invalid("goal: {}", no_such_goal(name));
  return *goal;
}

}  // namespace berth

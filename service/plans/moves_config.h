#pragma once

#include "service/planner/plan.h"
#include "service/settings/settings.h"

namespace berth {

struct MovesConfig {
  Timestamp timeout_seconds = 0;  // A move that is not confirmed by then is undone.
  Timestamp cool_down_seconds = 0;
  double plan_time_limit_seconds = 0;
  std::size_t max_per_source = 0;
  std::size_t max_per_target = 0;
  std::vector<Symbol> sticky_projects;
  std::int64_t sticky_above_mb = 0;

  // A request with these settings, and the API's defaults for the rest.
  [[nodiscard]] PlanRequest plan_request(Timestamp now) const {
    return {.max_per_source = max_per_source,
            .max_per_target = max_per_target,
            .now = now,
            .cool_down = cool_down_seconds,
            .time_limit_seconds = plan_time_limit_seconds,
            .sticky_projects = sticky_projects,
            .sticky_above_mb = sticky_above_mb};
  }
};

inline MovesConfig read_moves(Options& options) {
  const std::vector<std::string> projects = options.list("sticky_projects");
  return {.timeout_seconds = options.integer("timeout", {3600, 1, 1e8}),
          .cool_down_seconds = options.integer("cool_down", {600, 0, 1e8}),
          .plan_time_limit_seconds = options.number("plan_time_limit", {1.5, 0.01, 600}),
          .max_per_source = static_cast<std::size_t>(options.integer("max_per_source", {2, 1, 1e6})),
          .max_per_target = static_cast<std::size_t>(options.integer("max_per_target", {2, 1, 1e6})),
          .sticky_projects = std::vector<Symbol>(projects.begin(), projects.end()),
          .sticky_above_mb = options.integer("sticky_above_mb", {0, 0, 2e9})};
}

}  // namespace berth

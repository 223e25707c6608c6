// What the planner's tests share. They judge a plan by carrying it out, and know nothing of the search.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "service/planner/review.h"
#include "tests/support/ledger.h"

namespace berth {

inline constexpr Timestamp kPlanTime = 10'000;

// Its summed cost is the sum of every workload's slowdown less 1.
inline const Chain& chain_of_pairs() {
  static const Config config =
      test_config("[chain:default]\nfilters = resource_fit, traits, affinity\nweighers = complementarity\n");
  return config.chain();
}

// The clock never cuts it short.
inline PlanRequest quick_plan_request() { return {.now = kPlanTime, .time_limit_seconds = 1e6, .effort = 0.02}; }

inline const std::string& home_of(const Fleet& fleet, std::string_view workload) {
  return fleet.provider(fleet.find_consumer(workload)->allocations.front().provider)->name;
}

inline void edit_workload(Fleet& fleet, std::string_view name, const std::function<void(Consumer&)>& edit) {
  Consumer consumer = *fleet.find_consumer(name);
  edit(consumer);
  fleet.apply(PutConsumer{Cow(std::move(consumer))});
}

inline void put_on_node(Fleet& fleet, std::string_view workload, std::string_view node) {
  edit_workload(fleet, workload, [&](Consumer& consumer) {
    for (Allocation& allocation : consumer.allocations) allocation.provider = test_uuid(node);
  });
}

inline void pin_workload(Fleet& fleet, std::string_view name) {
  edit_workload(fleet, name, [](Consumer& consumer) { consumer.set_constraints({.pinned = true}); });
}

inline void set_moved_at(Fleet& fleet, std::string_view name, Timestamp time) {
  edit_workload(fleet, name, [time](Consumer& consumer) { consumer.moved_at = time; });
}

inline void begin_resize(Fleet& fleet, std::string_view name) {
  edit_workload(fleet, name,
                [](Consumer& consumer) { consumer.move = Cow(Move{consumer.allocations, consumer.allocations}); });
}

// Such as "x: a > b, y: a > c".
inline std::string moves_in(const Plan& plan) {
  std::string text;
  for (const PlannedMove& move : plan.moves)
    text += fmt::format("{}{}: {} > {}", text.empty() ? "" : ", ", move.name, move.from, move.to);
  return text;
}

inline std::string stranded_in(const Plan& plan) {
  std::string text;
  for (const auto& [name, why] : plan.stranded) text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", name, why);
  return text;
}

// `mover` and the pinned `fixed` slow each other by a half on `crowded`, and `spare` is empty.
inline Fleet fleet_with_one_good_move() {
  Fleet fleet;
  add_matrix(fleet, {.classes = {"noisy", "quiet"}, .slowdown = {{1.5F, 1}, {1, 1}}});
  add_node(fleet, {.name = "crowded", .vcpus = 4});
  add_node(fleet, {.name = "spare", .vcpus = 4});
  add_resident(fleet, "crowded", {.name = "fixed", .workload_class = "noisy", .constraints = {.pinned = true}});
  add_resident(fleet, "crowded",
               {.name = "mover", .workload_class = "noisy", .constraints = {.group = Group{"apart"}}});
  return fleet;
}

}  // namespace berth

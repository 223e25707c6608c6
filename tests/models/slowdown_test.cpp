#include <gtest/gtest.h>

#include <random>

#include "models/slowdown/model.h"
#include "tests/support/demand.h"

namespace berth {
namespace {

// The first of the workloads, beside the rest.
Slowdown slowdown_of_the_first(Fleet fleet, const std::vector<TestWorkload>& workloads, const char* node_type = "") {
  add_node(fleet, {.name = "n", .type = node_type});
  std::vector<Uuid> uuids;
  for (const TestWorkload& workload : workloads) uuids.push_back(add_resident(fleet, "n", workload));
  return predicted_slowdown(fleet, *fleet.consumer(uuids.front()), {});
}

TEST(SlowdownOfPairs, AddsEachNeighboursExcessFromTheBestSource) {
  using enum SlowdownSource;
  Fleet fleet;
  add_matrix(fleet, {.classes = {"a", "b"}, .slowdown = {{1.1F, 1.5F}, {1.2F, -1.3F}}});
  add_matrix(fleet, {"sized", {"a", "b"}, {{1.1F, 1.5F}, {1.2F, 1.3F}}, 4});
  add_matrix(fleet, {"helpful", {"a"}, {{0.5F}}});
  for (const char* name : {"a", "b"}) add_class(fleet, {name, Levels{Level::kHigh}});
  const TestWorkload a{.workload_class = "a"};
  const TestWorkload b{.workload_class = "b"};
  const TestWorkload limited_a{.workload_class = "a", .constraints = {.limits = {3}}};
  const struct {
    const char* name;
    std::vector<TestWorkload> workloads;
    float slowdown;
    SlowdownSource source;
    const char* node_type = "";
  } cases[] = {
      {"alone", {a}, 1, kMatrix},
      {"the row suffers", {a, b}, 1.5F, kMatrix},
      {"the column inflicts", {b, a}, 1.2F, kMatrix},
      {"several", {a, a, b, b}, 2.1F, kMatrix},
      {"twins that differ in their limits", {a, limited_a}, 1.1F, kMatrix},
      {"levels outrank an estimate", {b, b}, 1.38F, kLevels},
      {"the greater part names the source", {b, b, a, a}, 1.78F, kMatrix},
      {"an unlisted class is the average", {a, {.workload_class = "c"}}, 1.3F, kMatrix},
      {"a type with no matrix takes the default", {a, b}, 1.5F, kMatrix, "other"},
      {"a neighbour counts by its size", {a, {"", "b", 8}}, 2, kMatrix, "sized"},
      {"help has a floor", {a, a, a, a}, 0.1F, kMatrix, "helpful"},
  };
  for (const auto& c : cases) {
    const Slowdown slowdown = slowdown_of_the_first(fleet, c.workloads, c.node_type);
    EXPECT_NEAR(slowdown.value, c.slowdown, 1e-5) << c.name;
    EXPECT_EQ(slowdown.source, c.source) << c.name;
  }
  EXPECT_EQ(slowdown_of_the_first({}, {a, b}).source, kUnknown);
}

TestWorkload random_neighbour(std::mt19937& random, const std::string& name) {
  return {name,
          std::string(1, "abcd"[random() % 4]),
          1L << (random() % 3),
          1024,
          {.limits = {static_cast<float>(random() % 2) * 5}}};
}

// Of its four classes, two are in a matrix and two have levels. On odd seeds its nodes' use is known.
Fleet fleet_of_mixed_evidence(std::mt19937& random, unsigned seed) {
  Fleet fleet;
  const auto cell = [&] { return 1 + (static_cast<float>(random() % 50) / 100); };
  add_matrix(fleet, {"default", {"a", "b"}, {{cell(), cell()}, {cell(), -cell()}}, seed % 3 == 0 ? 2.0F : 0.0F});
  add_matrix(fleet, {"other", {"a", "c"}, {{cell(), cell()}, {cell(), cell()}}});
  add_class(fleet, {"b", Levels{Level::kHigh, Level::kLow}});
  add_class(fleet, {"c", Levels{Level::kLow, Level::kModerate}});
  if (seed % 2 == 1) set_typical(fleet, random_forecast(random, false));
  for (const std::string name : {"default", "other"}) {
    TestNode node = dense_node(name, 4);
    node.type = name;
    add_node(fleet, node);
    for (auto left = 2 + (random() % 5); left > 0; --left) {
      const TestWorkload resident = random_neighbour(random, name + std::to_string(left));
      add_measured(fleet, name, resident, seed % 2 == 1 ? random_forecast(random) : Cow<DemandForecast>());
    }
  }
  return fleet;
}

Occupant occupant_for(const Fleet& fleet, const Consumer& consumer) {
  return occupant_of(fleet, consumer, fleet.residences(consumer).front());
}

TEST(SlowdownOfAnyFleet, WhatIsForeseenOfAPlacementIsWhatFollowsIt) {
  const DegradationIndexes indexes;
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Fleet fleet = fleet_of_mixed_evidence(random, seed);
    const TestWorkload spec = random_neighbour(random, "newcomer");
    const Workload newcomer = test_workload(spec);
    SlowdownModel model(Question{fleet, newcomer, indexes});
    Column<float> excesses{};
    model.find_excess(fleet.page_of(0), fleet.page_of(0).present(), excesses);
    fleet.for_each_node([&](const Node& node) {
      Fleet placed = fleet;
      const Uuid uuid = add_resident(placed, node.root().name, spec);
      const float own = predicted_slowdown(placed, *placed.consumer(uuid), indexes).value;
      EXPECT_NEAR(model.of_newcomer(node).value, own, 1e-3);
      EXPECT_NEAR(1 + excesses[node.id], own, 1e-3);
      node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& resident) {
        const auto shift = model.shift_of(node, occupant_for(fleet, *resident));
        EXPECT_NEAR(shift.before.value, predicted_slowdown(fleet, *resident, indexes).value, 1e-3) << resident->name;
        EXPECT_NEAR(shift.after.value, predicted_slowdown(placed, *resident, indexes).value, 1e-3) << resident->name;
      });
    });
  }
}

TEST(SlowdownOfAnyFleet, TheNeighboursHarmsAddUpToItAndItAddsUpToTheMean) {
  const DegradationIndexes indexes;
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Fleet fleet = fleet_of_mixed_evidence(random, seed);
    SlowdownModel model(fleet, indexes);
    double sum = 0;
    fleet.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& sufferer) {
      const Node& node = fleet.node(fleet.residences(*sufferer).front().node);
      float harms = 0;
      node.consumers.for_each([&](const Uuid& other, const Cow<Consumer>& neighbour) {
        if (other != uuid) harms += model.harm(node, occupant_for(fleet, *sufferer), occupant_for(fleet, *neighbour));
      });
      const float slowdown = predicted_slowdown(fleet, *sufferer, indexes).value;
      EXPECT_NEAR(1 + harms, slowdown, 0.01 * slowdown) << sufferer->name;
      sum += slowdown;
    });
    EXPECT_NEAR(mean_slowdown(fleet, indexes), sum / static_cast<double>(fleet.consumers().size()), 1e-4);
  }
}

TEST(WaitForCores, ThreadsThatAreAlwaysBusyShareTheCoresEvenly) {
  const struct {
    float threads;
    float share_waiting;
    float wait;  // The threads times their excess.
  } cases[] = {{4, 0, 0}, {5, 0.2F, 1.25F}, {8, 0.5F, 8}, {16, 0.75F, 48}};
  for (const auto& c : cases) {
    Runnable runnable;
    runnable.add(*steady_forecast(1), c.threads);
    EXPECT_NEAR(waiting_shares(runnable, {}, 4)[kPresentHour], c.share_waiting, 1e-4) << c.threads;
    EXPECT_NEAR(expected_wait(runnable, {}, demand::weights_at(kTestHour), 4), c.wait, 1e-2) << c.threads;
  }
}

TEST(WaitForCores, RisesWithWorkAndFallsWithCores) {
  const auto weights = demand::weights_at(kTestHour);
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto cores = static_cast<float>(2 + (random() % 6));
    Runnable runnable;
    for (int count = 0; count < 8; ++count) {
      const float before = expected_wait(runnable, {}, weights, cores);
      const auto forecast = random_forecast(random);
      const auto cpus = static_cast<float>(1 + (random() % 4));
      Runnable joining;
      joining.add(*forecast, cpus);
      const float foreseen = expected_wait(runnable, joining, weights, cores);
      runnable.add(*forecast, cpus);
      EXPECT_FLOAT_EQ(expected_wait(runnable, {}, weights, cores), foreseen);
      EXPECT_GE(foreseen, before - 1e-4F);
      EXPECT_LE(expected_wait(runnable, {}, weights, cores + 1), foreseen + 1e-4F);
    }
  }
}

}  // namespace
}  // namespace berth

// Seeded fleets of dense nodes: the sums, the bounds and the scan against the plain calculation.
#include <gtest/gtest.h>

#include "models/slowdown/term.h"
#include "service/config/config.h"
#include "service/scheduler/evaluation.h"
#include "tests/support/demand.h"

namespace berth {
namespace {

Fleet churned_fleet(std::mt19937& random, int nodes) {
  Fleet fleet;
  set_typical(fleet, random() % 2 == 0 ? random_forecast(random, false) : steady_forecast(0.3F, false));
  for (int at = 0; at < nodes; ++at) add_node(fleet, dense_node(std::to_string(at), 2 + (random() % 14)));
  for (int step = 0; step < 14 * nodes; ++step) {
    const std::string name = fmt::format("vm{}", random() % (12 * nodes));
    fleet.apply(DropConsumer{test_uuid(name)});
    if (random() % 8 == 0) continue;
    const TestWorkload spec{.name = name, .vcpus = 1L << (random() % 4)};
    add_measured(fleet, std::to_string(random() % nodes), spec,
                 random() % 5 == 0 ? Cow<DemandForecast>() : random_forecast(random));
  }
  return fleet;
}

TEST(DemandScan, SumsKeptAsWorkloadsComeAndGoAreThoseOfAFreshCount) {
  std::mt19937 random(1);
  const Fleet fleet = churned_fleet(random, 12);
  Fleet recounted = fleet;
  fleet.for_each_node([&](const Node& node) {
    recounted.renew_demand(node.id, {});
    const NodeDemand& fresh = *recounted.node(node.id).demand;
    EXPECT_EQ(node.demand->runnable.mean, fresh.runnable.mean);
    EXPECT_EQ(node.demand->runnable.variance, fresh.runnable.variance);
    EXPECT_EQ(node.demand->wait, fresh.wait);
    EXPECT_EQ(node.demand->own_forecasts, fresh.own_forecasts);
    EXPECT_EQ(std::ssize(node.demand->tenants), node.resident_count());
  });
}

TEST(DemandScan, ARememberedWaitDoesNotOutliveAClaimOrCrossToACopy) {
  const Config config = read_config({});
  Fleet fleet;
  set_typical(fleet, steady_forecast(1, false));
  const NodeId node = add_node(fleet, dense_node("n", 2));
  const auto wait_in = [&](const Fleet& which) {
    const Workload newcomer = test_workload({.vcpus = 2});
    return std::floor(Evaluation(which, config.chain(), newcomer).cost(node) / config.chain().weighers[0].multiplier);
  };
  Fleet copy = fleet;
  EXPECT_EQ(wait_in(fleet), 0);
  add_resident(fleet, "n", {.vcpus = 1});
  add_resident(copy, "n", {.vcpus = 2});
  EXPECT_EQ(wait_in(fleet), 1);
  EXPECT_EQ(wait_in(copy), 4);
}

TEST(DemandScan, ArrivalsOfNearlyOneSizeShareAGuessThatIsNeverTooSmall) {
  const auto guess = [](std::int64_t memory_mb, const Uuid& uuid = {}) {
    Workload workload = test_workload({.memory_mb = memory_mb});
    workload.uuid = uuid;
    return Newcomer(steady_forecast(0.5F, false), workload).guesses[kMemorySupply] / kGuessedMemoryShare;
  };
  EXPECT_NEAR(guess(6144), 6144, 1);
  EXPECT_NEAR(guess(4097), 4608, 1);
  EXPECT_EQ(guess(4500), guess(4097));
  EXPECT_NEAR(guess(4097, test_uuid("it runs")), 4097, 1);
}

TEST(DemandScan, PruningKeepsTheChoiceOfTheExactCalculation) {
  Settings settings;
  settings.add_text("[chain:default]\nfilters = resource_fit\nweighers = demand\n", "test");
  const Config config = read_config(std::move(settings));
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    const Fleet fleet = churned_fleet(random, 40);
    Workload newcomer = test_workload({.vcpus = 1L << (seed % 4)});
    // An arrival's waits are remembered, and a running workload's are bounded.
    const bool runs = seed % 3 != 0;
    newcomer.uuid = runs ? test_uuid("mover") : Uuid();
    Runnable joining;
    joining.add(*fleet.forecast_of(newcomer), newcomer.shared_cpus());
    Evaluation evaluation(fleet, config.chain(), newcomer);
    std::vector<float> costs;
    fleet.for_each_node([&](const Node& node) {
      if (!evaluation.admits(node.id)) return;
      const NodeDemand& now = *node.demand;
      const float squares = joining.average * ((2 * now.runnable.average) + joining.average);
      costs.push_back(expected_wait(now.runnable, joining, now.weights(), now.cores) - now.wait +
                      ((runs ? 0.0005F : 0.02F) * squares / now.cores));
      EXPECT_NEAR(evaluation.cost(node.id), costs.back(), 1e-3) << "seed " << seed << ", node " << node.id;
    });
    std::ranges::sort(costs);
    const Ranking ranking = evaluation.rank({.top = 3});
    ASSERT_EQ(ranking.best.size(), 3U);
    for (std::size_t at = 0; at < 3; ++at) EXPECT_NEAR(ranking.best[at].cost, costs[at], 1e-3) << "seed " << seed;
  }
}

}  // namespace
}  // namespace berth

#include "tests/support/load.h"

#include <random>

#include "tests/plugins/trial.h"

namespace berth {
namespace {

Fleet fleet_without_load() {
  Fleet fleet;
  for (const char* name : {"calm", "busy", "stalled", "silent"}) add_node(fleet, {.name = name, .vcpus = 10});
  return fleet;
}

// The silent node counts as the average: 50% CPU and 25% pressure.
Fleet fleet_under_load() {
  Fleet fleet = fleet_without_load();
  record_load(fleet, {load_reading(fleet, "calm", 0.15F, 0), load_reading(fleet, "busy", 0.95F, 0.15F),
                      load_reading(fleet, "stalled", 0.4F, 0.6F)});
  return fleet;
}

TEST(Load, FiltersByCpuAndByPressure) {
  expect_verdicts(
      "load", fleet_under_load(),
      {{"the defaults", {}, "+--+", "is at 95% CPU with its latest claims, above the maximum of 90%"},
       {"CPU met exactly", {{}, {{"max_cpu", "95"}}}, "++-+", "has a pressure of 60%, above the maximum of 50%"},
       {"both met exactly", {{}, {{"max_cpu", "95"}, {"max_pressure", "60"}}}, "++++"},
       {"below the average",
        {{}, {{"max_cpu", "45"}, {"max_pressure", "100"}}},
        "+-+-",
        "is at 95% CPU with its latest claims, above the maximum of 45%"}});
  EXPECT_FALSE(run_filter("load", fleet_under_load(), {}).best_effort);
  EXPECT_TRUE(run_filter("load", fleet_under_load(), {{}, {{"best_effort", "true"}}}).best_effort);
}

TEST(Load, ChargesCpuWithTheNewcomerPlusPressure) {
  expect_costs("load", fleet_under_load(),
               {{"the defaults", {{.vcpus = 2}}, {0.35F, 1.3F, 1.2F, 0.95F}},
                {"CPU alone", {{.vcpus = 1}, {{"pressure_weight", "0"}}}, {0.25F, 1.05F, 0.5F, 0.6F}},
                {"pressure doubled", {{.vcpus = 0}, {{"pressure_weight", "2"}}}, {0.15F, 1.25F, 1.6F, 1}}});
}

TEST(Load, WithoutSamplesFiltersNothingAndChargesClaims) {
  Fleet fleet = fleet_without_load();
  add_resident(fleet, "busy", {.vcpus = 10});
  EXPECT_EQ(run_filter("load", fleet, {}).passed, "++++");
  expect_costs("load", fleet, {{"claims alone", {}, {0.1F, 1.1F, 0.1F, 0.1F}}});
}

TEST(Load, GivesNoReasonToLeaveASilentNode) {
  const Fleet fleet = fleet_under_load();
  const auto weigher = make_plugin(registered_plugins().at("load").weigher, {});
  const Workload workload = test_workload();
  const DegradationIndexes indexes;
  const auto costs_from = [&](const char* home) {
    const Question question{fleet, workload, indexes, false, fleet.find_node(home)->id};
    return by_node(fleet, weigher->prepare(question).cost);
  };
  EXPECT_THAT(costs_from("silent"), near_each({0, 0, 0, 0}));
  EXPECT_THAT(costs_from("busy"), near_each({0.25F, 1.2F, 1.1F, 0.85F}));
}

TEST(Load, ABurstOfClaimsCountsBeforeAnySampleShowsIt) {
  std::mt19937 random(1);
  Fleet fleet;
  std::vector<MeasuredLoad::Reading> readings;
  std::vector<int> per_cents;
  // More than a page.
  for (int at = 0; at < 300; ++at) {
    add_node(fleet, {.name = std::to_string(at), .vcpus = 10});
    per_cents.push_back(static_cast<int>(random() % 100));
    readings.push_back(load_reading(fleet, std::to_string(at), static_cast<float>(per_cents.back()) / 100));
  }
  record_load(fleet, readings);
  for (int count = 0; count < 300; ++count) {
    const std::size_t at = random() % per_cents.size();
    add_resident(fleet, std::to_string(at));
    per_cents[at] += 10;
  }
  std::string passed;
  std::vector<float> costs;
  for (const int per_cent : per_cents) {
    passed += per_cent <= 90 ? '+' : '-';
    costs.push_back(static_cast<float>(per_cent + 10) / 100);
  }
  EXPECT_EQ(run_filter("load", fleet, {}).passed, passed);
  EXPECT_THAT(run_weigher("load", fleet, {}), near_each(costs));
}

}  // namespace
}  // namespace berth

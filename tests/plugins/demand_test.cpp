#include "tests/support/demand.h"

#include "models/slowdown/model.h"
#include "models/ts_dtw/history.h"
#include "tests/plugins/trial.h"

namespace berth {
namespace {

Slowdown slowdown_of(const Fleet& fleet, std::string_view name) {
  return predicted_slowdown(fleet, *fleet.find_consumer(name), {});
}

// Four cores, wanted twice over by `full0` and `full1`; and four that only `calm0` wants, hardly.
Fleet full_and_calm() {
  Fleet fleet;
  set_typical(fleet, steady_forecast(1, false));
  for (const char* name : {"full", "calm", "silent"}) add_node(fleet, dense_node(name, 4));
  for (const char* name : {"full0", "full1"})
    add_measured(fleet, "full", {.name = name, .vcpus = 4}, steady_forecast(1));
  add_measured(fleet, "calm", {.name = "calm0", .vcpus = 2}, steady_forecast(0));
  add_resident(fleet, "silent", {.name = "silent0", .vcpus = 3});
  return fleet;
}

TEST(Demand, ChargesTheWaitThatANewcomerAdds) {
  // Cores wanted times their excess: from 8 × 1 to 10 × 1.5 on the full node, and to 5 × 0.25 on the silent one.
  // Evenness adds 0.02 × (after² − before²) / cores.
  expect_costs("demand", full_and_calm(), {{"typical", {{.vcpus = 2}}, {7 + 0.18F, 0.02F, 1.25F + 0.08F}}});
  Fleet unmeasured;
  add_node(unmeasured, dense_node("n", 4));
  expect_costs("demand", unmeasured, {{"no samples", {{.vcpus = 8}}, {0}}});
}

TEST(Demand, GivesEachWorkloadsSlowdownWithItsSource) {
  const Fleet fleet = full_and_calm();
  EXPECT_NEAR(slowdown_of(fleet, "full0").value, 2, 1e-4);
  EXPECT_EQ(slowdown_of(fleet, "calm0").source, SlowdownSource::kDemand);
  EXPECT_EQ(slowdown_of(fleet, "silent0").source, SlowdownSource::kUnknown);
  EXPECT_NEAR(mean_slowdown(fleet, {}), 1.5, 1e-4);
}

TEST(Demand, AWorkloadWaitsOnlyInTheHoursThatItIsBusy) {
  Fleet fleet;
  set_typical(fleet, steady_forecast(0, false));
  add_node(fleet, dense_node("n", 4));
  const auto busy_from = [](std::size_t first) {
    return daily_forecast([first](std::size_t hour) { return hour >= first && hour < first + 6 ? 1.0F : 0.0F; });
  };
  for (const char* name : {"day0", "day1"}) add_measured(fleet, "n", {.name = name, .vcpus = 4}, busy_from(9));
  add_measured(fleet, "n", {.name = "night", .vcpus = 4}, busy_from(1));
  EXPECT_NEAR(slowdown_of(fleet, "day0").value, 2, 1e-3);
  EXPECT_NEAR(slowdown_of(fleet, "night").value, 1, 1e-3);
}

TEST(Demand, LimitsAndQoeCurvesSeeTheWait) {
  Fleet fleet = full_and_calm();
  const TestWorkload limited{.vcpus = 2, .constraints = {.limits = {1.5F}}};
  expect_verdicts("complementarity", fleet,
                  {{"its own", {limited}, "-++", "would slow the workload to 2.5, above its limit of 1.5"}});
  add_class(fleet, {.name = "video", .qoe_curve = {{1, 5}, {3, 1}}, .min_qoe = 3});
  EXPECT_EQ(run_filter("qoe_threshold", fleet, {{.workload_class = "video", .vcpus = 2}}).passed, "-++");
}

TEST(Demand, AResidentsLimitAndObjectiveSeeTheWaitThatANewcomerAdds) {
  Fleet fleet;
  set_typical(fleet, steady_forecast(1, false));
  add_class(fleet, {.name = "video", .qoe_curve = {{1, 5}, {2, 1}}, .min_qoe = 3.4F});
  for (const char* name : {"limited", "watched"}) add_node(fleet, dense_node(name, 4));
  add_measured(fleet, "limited", {.name = "l", .vcpus = 4, .constraints = {.limits = {1.4F}}}, steady_forecast(1));
  add_measured(fleet, "watched", {"w", "video", 4}, steady_forecast(1));
  // Both bear a slowdown of 1.4. One more busy vCPU on their four cores makes it 1.25, and two make it 1.5.
  for (const char* filter : {"complementarity", "qoe_threshold"})
    EXPECT_EQ(run_filter(filter, fleet, {{.vcpus = 1}}).passed, "++");
  EXPECT_EQ(run_filter("complementarity", fleet, {{.vcpus = 2}}).passed, "-+");
  EXPECT_EQ(run_filter("qoe_threshold", fleet, {{.vcpus = 2}}).passed, "+-");
}

TEST(Demand, ANeighbourContendsByItsShareOfTheHost) {
  using enum Level;
  Fleet fleet;
  set_typical(fleet, steady_forecast(0.04F, false));
  add_node(fleet, dense_node("n", 64));
  add_class(fleet, {"db", Levels{kHigh, kHigh}});
  for (int at = 0; at < 21; ++at) add_measured(fleet, "n", {fmt::format("vm{}", at), "db", 2}, steady_forecast(0.04F));
  // Twenty neighbours use 1.6 of 64 cores, and half a host is a whole neighbour. The CPU's level is not charged.
  EXPECT_NEAR(slowdown_of(fleet, "vm0").value, 1 + (0.79 * 1.6 / 32), 1e-4);
  EXPECT_EQ(slowdown_of(fleet, "vm0").source, SlowdownSource::kLevels);
  const Trial another{.workload = {"", "db", 2}, .charged = {SlowdownSource::kDemand}};
  expect_costs("interference", fleet, {{"both ways", another, {2 * 0.79F * 21 * 0.08F / 32}}});

  add_matrix(fleet, {.classes = {"db"}, .slowdown = {{1.01F}}});
  EXPECT_NEAR(slowdown_of(fleet, "vm0").value, 1.2, 1e-4) << "an uploaded figure stands";
  add_measured(fleet, "n", {"plain", "", 2}, steady_forecast(0.04F));
  EXPECT_NEAR(slowdown_of(fleet, "plain").value, 1 + (0.01 * 21 * 0.08 / 32), 1e-5) << "but not for other classes";
}

TEST(SlowdownModel, HistoryRecordsAndTheMatrixNeverChargeForTheSameHarm) {
  Fleet fleet = fleet_of_pairs();
  const HistoryRecord record{{}, {{Symbol("a"), "", 1.9F}, {Symbol("b"), "", NAN}}};
  const std::array records{&record};
  const auto history = std::make_shared<const History>(records);
  fleet.overlays().set(
      std::make_shared<const HistoryMatches>(history, fleet, std::span<const HistoryMatches::Match>()));
  const Trial both{.workload = of_class("a"), .charged = {SlowdownSource::kMatrix, SlowdownSource::kModel}};
  const auto slowdown_beside_b = [&] {
    const Workload newcomer = test_workload(of_class("a"));
    const DegradationIndexes indexes;
    return SlowdownModel(Question{fleet, newcomer, indexes}).of_newcomer(*fleet.find_node("b"));
  };

  // The row of `a` holds estimates only, so the records say what it suffers, and the matrix what it inflicts.
  add_matrix(fleet, {.classes = {"a", "b"}, .slowdown = {{-1.1F, -1.5F}, {1.2F, 1.3F}}});
  EXPECT_NEAR(run_weigher("ts_dtw", fleet, both)[2], 0.9, 1e-4);
  EXPECT_NEAR(run_weigher("complementarity", fleet, both)[2], 0.2, 1e-4);
  EXPECT_NEAR(slowdown_beside_b().value, 1.9, 1e-4);
  EXPECT_EQ(slowdown_beside_b().source, SlowdownSource::kModel);

  add_matrix(fleet, matrix_of_pairs());
  EXPECT_EQ(run_weigher("ts_dtw", fleet, both)[2], 0);
  EXPECT_NEAR(run_weigher("complementarity", fleet, both)[2], 0.7, 1e-4);
  EXPECT_EQ(slowdown_beside_b().source, SlowdownSource::kMatrix);
}

TEST(Demand, LevelsBeyondTheCensusStillCount) {
  Fleet fleet;
  set_typical(fleet, steady_forecast(1, false));
  for (const char* name : {"crowd", "pair"}) add_node(fleet, dense_node(name, 2));
  const auto add_with_levels = [&](const std::string& name, const char* node, const std::string& of, Levels levels) {
    Consumer consumer = *fleet.consumer(add_measured(fleet, node, {name, of}, steady_forecast(1)));
    consumer.measured_levels = levels;
    fleet.apply(PutConsumer{Cow(consumer)});
  };
  for (std::size_t at = 0; at < kMostSlotsWithLevels; ++at)
    add_with_levels(std::to_string(at), "crowd", std::to_string(at), {});
  add_with_levels("a", "pair", "db", {Level::kLow, Level::kHigh});
  add_with_levels("b", "pair", "db", {Level::kHigh, Level::kHigh});
  EXPECT_EQ(fleet.census().size(), kMostSlotsWithLevels + 1);
  EXPECT_NEAR(slowdown_of(fleet, "a").value, 1.79, 1e-4);
  for (const char* name : {"a", "b"}) fleet.apply(DropConsumer{test_uuid(name)});
  EXPECT_EQ(fleet.census().size(), kMostSlotsWithLevels);
}

}  // namespace
}  // namespace berth

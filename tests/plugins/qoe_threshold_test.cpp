#include "models/qoe/forecast.h"
#include "tests/plugins/trial.h"

namespace berth {
namespace {

// An `a` would have a QoE of 5, 4.6, 3 and 2.6. The class `b` has no curve.
Fleet fleet_with_a_curve(float min_qoe) {
  Fleet fleet = fleet_of_pairs();
  add_matrix(fleet, matrix_of_pairs());
  add_class(fleet, {.name = "a", .qoe_curve = {{1, 5}, {1.5F, 3}, {2, 1}}, .min_qoe = min_qoe});
  return fleet;
}

TEST(QoeThreshold, ReadsTheCurveLinearlyAndLevelBeyondItsEnds) {
  const std::vector<QoePoint> curve{{1, 5}, {1.5F, 4}, {2, 1}};
  for (const auto& [slowdown, qoe] : {QoePoint{0.5F, 5}, {1, 5}, {1.25F, 4.5F}, {1.5F, 4}, {1.75F, 2.5F}, {9, 1}}) {
    EXPECT_FLOAT_EQ(qoe_at(curve, slowdown), qoe) << slowdown;
  }
}

TEST(QoeThreshold, HoldsTheNewcomerAndResidentsToTheirMinimum) {
  expect_verdicts("qoe_threshold", fleet_of_pairs(), {{"no curve", {of_class("a", {.min_qoe = 4})}, "++++"}});
  expect_verdicts("qoe_threshold", fleet_with_a_curve(0), {{"no minimum", {of_class("a")}, "++++"}});
  expect_verdicts("qoe_threshold", fleet_with_a_curve(3),
                  {{"the class's",
                    {of_class("a")},
                    "+++-",
                    "would give the workload a QoE of 2.6, below its minimum of 3, by the curve"},
                   {"its own",
                    {of_class("a", {.min_qoe = 4})},
                    "++--",
                    "would give the workload a QoE of 3, below its minimum of 4, by the curve"},
                   {"a resident's",
                    {of_class("b")},
                    "+++-",
                    "would give a resident of class 'a' a QoE of 1, below its minimum of 3, by the curve"}});
}

TEST(QoeThreshold, AResidentBelowItsOwnMinimumBarsOnlyWhatMakesItWorse) {
  Fleet fleet = fleet_with_a_curve(0);
  add_matrix(fleet, {.classes = {"a", "b", "quiet"}, .slowdown = {{1.1F, 1.5F, 1}, {1.2F, 1.3F, 1}, {1, 1, 1}}});
  add_resident(fleet, "b", of_class("a", {.min_qoe = 4}));
  expect_verdicts("qoe_threshold", fleet,
                  {{"harmless", {of_class("quiet")}, "++++"},
                   {"mild",
                    {of_class("a")},
                    "++-+",
                    "would give a resident of class 'a' a QoE of 2.6, below its minimum of 4, by the curve"}});
}

TEST(QoeThreshold, BestEffortRanksTheMisses) {
  const Fleet fleet = fleet_with_a_curve(0);
  const TestWorkload demanding = of_class("a", {.min_qoe = 10});
  EXPECT_FALSE(run_filter("qoe_threshold", fleet, {demanding}).best_effort);
  const Verdicts verdicts = run_filter("qoe_threshold", fleet, {demanding, {{"best_effort", "true"}}});
  EXPECT_TRUE(verdicts.best_effort);
  EXPECT_THAT(verdicts.misses, near_each({0.5F, 0.54F, 0.7F, 0.74F}));
}

TEST(QoeThreshold, ChargesThePointsThatEveryoneLoses) {
  expect_costs("qoe_threshold", fleet_of_pairs(), {{"no curve", {of_class("a")}, {0, 0, 0, 0}}});
  Fleet fleet = fleet_with_a_curve(3);
  expect_costs("qoe_threshold", fleet,
               {{"default", {of_class("a")}, {0, 0.2F, 0.5F, 0.7F}},
                {"point_cost", {of_class("a"), {{"point_cost", "1"}}}, {0, 0.8F, 2, 2.8F}},
                {"residents only", {of_class("b")}, {0, 0.5F, 0, 0.5F}}});
  add_resident(fleet, "a", of_class("a"));
  expect_costs("qoe_threshold", fleet, {{"two residents alike", {of_class("b")}, {0, 1, 0, 0.5F}}});
}

}  // namespace
}  // namespace berth

#include <cmath>

#include "tests/plugins/trial.h"

namespace berth {
namespace {

// Beside an `a`, an `a` loses 0.38 and a `b` sqrt(0.38 * 0.05) = 0.13784. Scores: a 1.38, b 1.05 * 2.31 = 2.4255.
Fleet fleet_with_levels() {
  using enum Level;
  Fleet fleet = fleet_of_pairs();
  add_class(fleet, {"a", Levels{kHigh}});
  add_class(fleet, {"b", Levels{kLow, kAbsent, kHigh}});
  add_class(fleet, {"net", Levels{kAbsent, kAbsent, kAbsent, kAbsent, kModerate}});
  return fleet;
}

TEST(Interference, ChargesContentionOrThePapersProduct) {
  DegradationIndexes steeper;
  steeper.values[0] = {1, 1.25F, 1.5F, 2};
  expect_costs("interference", fleet_with_levels(),
               {{"contention", {of_class("a")}, {0, 0.76F, 0.27568F, 1.03568F}},
                {"two resources", {of_class("b"), {{"mode", "contention"}}}, {0, 0.27568F, 2.72F, 2.99568F}},
                {"another resource", {of_class("net")}, {0, 0, 0, 0}},
                {"no levels", {of_class("c")}, {0, 0, 0, 0}},
                {"configured indexes", {.workload = of_class("a"), .indexes = steeper}, {0, 2, 1, 3}},
                {"paper",
                 {of_class("net"), {{"mode", "paper"}}},
                 {0, std::log(1.43F * 1.38F), std::log(1.43F * 2.4255F), std::log(1.43F * 1.38F * 2.4255F)}}});
}

TEST(Interference, FiltersOnlyByAGivenMaximum) {
  // An `a` scores 1, 1.76, 1.276 and 2.036; by the paper, 1, 1.9044, 3.347 and 4.619.
  expect_verdicts("interference", fleet_with_levels(),
                  {{"no maximum", {of_class("a")}, "++++"},
                   {"met exactly",
                    {of_class("a"), {{"max_score", "1.76"}}},
                    "+++-",
                    "would have an interference score of 2.036, above the maximum of 1.76"},
                   {"lower",
                    {of_class("a"), {{"max_score", "1.5"}}},
                    "+-+-",
                    "would have an interference score of 1.76, above the maximum of 1.5"},
                   {"paper",
                    {of_class("a"), {{"mode", "paper"}, {"max_score", "1.9044"}}},
                    "++--",
                    "would have an interference score of 3.347, above the maximum of 1.904"}});
}

TEST(Interference, SharesThePairsWithComplementarity) {
  Fleet fleet = fleet_with_levels();
  // Only `a` beside `b` is an estimate.
  add_matrix(fleet, {.classes = {"a", "b"}, .slowdown = {{1.1F, -1.5F}, {1.2F, 1.3F}}});
  const Trial both{.workload = of_class("a"), .charged = {SlowdownSource::kMatrix, SlowdownSource::kLevels}};
  expect_costs("complementarity", fleet,
               {{"measured cells", both, {0, 0.2F, 0.2F, 0.4F}},
                {"alone, the estimate too", {of_class("a")}, {0, 0.2F, 0.7F, 0.9F}}});
  expect_costs("interference", fleet,
               {{"the unmeasured cell", both, {0, 0, 0.13784F, 0.13784F}},
                {"alone, every pair", {of_class("a")}, {0, 0.76F, 0.27568F, 1.03568F}}});
  fleet.apply(DropClass{Symbol("b")});
  expect_costs("complementarity", fleet, {{"without levels, the estimate", both, {0, 0.2F, 0.7F, 0.9F}}});
  expect_costs("interference", fleet, {{"without levels, nothing", both, {0, 0, 0, 0}}});
}

TEST(Interference, LevelsCountTowardsMaxSlowdown) {
  expect_verdicts(
      "complementarity", fleet_with_levels(),
      {{"no matrix", {of_class("a", {1.2F})}, "+-+-", "would slow the workload to 1.38, above its limit of 1.2"}});
}

}  // namespace
}  // namespace berth

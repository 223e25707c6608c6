#include "models/slowdown/model.h"
#include "tests/plugins/trial.h"

namespace berth {
namespace {

TEST(Complementarity, CountsHarmBothWaysOrAsThePaperDoes) {
  Fleet fleet = fleet_of_pairs();
  expect_costs("complementarity", fleet,
               {{"no matrix", {of_class("a")}, {0, 0, 0, 0}},
                {"paper, no matrix", {of_class("a"), {{"mode", "paper"}}}, {0, 1, 1, 2}}});
  add_matrix(fleet, matrix_of_pairs());
  expect_costs("complementarity", fleet,
               {{"a", {of_class("a")}, {0, 0.2F, 0.7F, 0.9F}},
                {"b", {of_class("b"), {{"mode", "two_way"}}}, {0, 0.7F, 0.6F, 1.3F}},
                // It suffers each column's mean (0.15, 0.4) and inflicts each row's (0.3, 0.25).
                {"an unlisted class is average", {of_class("c")}, {0, 0.45F, 0.65F, 1.1F}},
                {"paper, a", {of_class("a"), {{"mode", "paper"}}}, {0, 1.1F, 1.5F, 2.6F}},
                {"paper, b", {of_class("b"), {{"mode", "paper"}}}, {0, 1.2F, 1.3F, 2.5F}}});
  const auto factory = registered_plugins().at("complementarity").weigher;
  EXPECT_TRUE(make_plugin(factory, {{"mode", "paper"}})->follows_arrival_order());
  EXPECT_FALSE(make_plugin(factory, {})->follows_arrival_order());
}

TEST(Complementarity, UsesEachNodeTypesMatrixOrElseTheDefault) {
  Fleet fleet;
  for (const std::string type : {"old", "new", "other", ""}) {
    add_node(fleet, {.name = "n" + type, .type = type});
    add_resident(fleet, "n" + type, of_class("a"));
  }
  add_matrix(fleet, {"old", {"a"}, {{2}}});
  add_matrix(fleet, {"new", {"b", "a"}, {{3, 3}, {3, 0.9F}}});
  expect_costs("complementarity", fleet, {{"no default", {of_class("a")}, {2, -0.2F, 0, 0}}});
  add_matrix(fleet, matrix_of_pairs());
  expect_costs("complementarity", fleet, {{"default", {of_class("a")}, {2, -0.2F, 0.2F, 0.2F}}});
  EXPECT_EQ(run_filter("complementarity", fleet, {of_class("a", {1.05F})}).passed, "-+--");
}

TEST(Complementarity, CountsANeighbourByItsVcpusIfTheMatrixStatesThem) {
  Fleet fleet = fleet_of_pairs();
  TestMatrix matrix = matrix_of_pairs();
  matrix.neighbour_vcpus = 2;
  add_matrix(fleet, matrix);
  // Each resident is half a neighbour, and the newcomer is two.
  TestWorkload large = of_class("a", {1.25F});
  large.vcpus = 4;
  expect_costs("complementarity", fleet, {{"scaled", {large}, {0, 0.25F, 0.65F, 0.9F}}});
  EXPECT_EQ(run_filter("complementarity", fleet, {large}).passed, "+++-");
}

TEST(Complementarity, HoldsTheNewcomerAndResidentsToMaxSlowdown) {
  Fleet fleet = fleet_of_pairs();
  expect_verdicts("complementarity", fleet, {{"no matrix", {of_class("a", {1})}, "++++"}});
  add_matrix(fleet, matrix_of_pairs());
  // An `a` would run at 1, 1.1, 1.5 and 1.6; a `b` at 1, 1.2, 1.3 and 1.5.
  expect_verdicts(
      "complementarity", fleet,
      {{"no limit", {of_class("a")}, "++++"},
       {"its own", {of_class("a", {1.5F})}, "+++-", "would slow the workload to 1.6, above its limit of 1.5"},
       {"its own binds nobody else",
        {of_class("b", {1.2F})},
        "++--",
        "would slow the workload to 1.3, above its limit of 1.2"},
       {"the chain's",
        {of_class("b"), {{"max_slowdown", "1.3"}}},
        "+-+-",
        "would slow a resident of class 'a' to 1.5, above its limit of 1.3"},
       {"the stricter",
        {of_class("a", {3}), {{"max_slowdown", "1.3"}}},
        "++--",
        "would slow the workload to 1.5, above its limit of 1.3"}});
}

TEST(Complementarity, ProtectsAResidentsOwnLimit) {
  Fleet fleet;
  add_matrix(fleet, {.classes = {"a", "b", "quiet"}, .slowdown = {{1.1F, 1.5F, 1}, {1.2F, 1.3F, 1}, {1, 1, 1}}});
  for (const char* node : {"within", "past"}) {
    add_node(fleet, {.name = node});
    add_resident(fleet, node, {.name = node, .workload_class = "a", .constraints = {.limits = {1.2F}}});
  }
  add_resident(fleet, "past", of_class("b"));
  EXPECT_FLOAT_EQ(predicted_slowdown(fleet, *fleet.find_consumer("within"), {}).value, 1);
  EXPECT_FLOAT_EQ(predicted_slowdown(fleet, *fleet.find_consumer("past"), {}).value, 1.5F);
  expect_verdicts("complementarity", fleet,
                  {{"mild", {of_class("a")}, "+-", "would slow a resident of class 'a' to 1.6, above its limit of 1.2"},
                   {"loud", {of_class("b")}, "--", "would slow a resident of class 'a' to 1.5, above its limit of 1.2"},
                   {"harmless", {of_class("quiet")}, "++"}});
}

TEST(Complementarity, GivesARebateToArrivalsOnly) {
  Fleet fleet;
  add_matrix(fleet, matrix_of_pairs());
  add_node(fleet, {.name = "empty", .vcpus = 2});
  for (int at = 0; at < 40; ++at) {
    add_node(fleet, {.name = std::to_string(at), .vcpus = 2});
    add_resident(fleet, std::to_string(at), of_class(at % 2 == 0 ? "a" : "b"));
    if (at >= 4) add_resident(fleet, std::to_string(at), of_class("a"));
  }
  const auto rebates = [&](const Trial& trial) { return run_weigher("complementarity", fleet, trial, true); };
  const auto given = rebates({of_class("a")});
  EXPECT_EQ(given[0], 0);
  EXPECT_GT(given[2], given[1]);  // A place beside a `b` costs any later arrival more.
  EXPECT_NEAR(given[6], given[1] + given[2], 1e-4);
  EXPECT_THAT(rebates({of_class("a"), {{"rebate", "false"}}}), testing::Each(0));
  EXPECT_THAT(rebates({of_class("a"), {{"mode", "paper"}}}), testing::Each(0));
  EXPECT_THAT(rebates({.workload = of_class("a"), .arriving = false}), testing::Each(0));
}

}  // namespace
}  // namespace berth

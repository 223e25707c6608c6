#include "service/matrix/reports.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/fleets.h"

namespace berth {
namespace {

// Such as "2 db of 8 vCPUs; ".
std::string company_in(const std::optional<TypedObservation>& seen) {
  if (!seen) return "nothing";
  std::string text;
  for (const auto& [name, count, vcpus] : seen->observation.beside)
    text += fmt::format("{:g} {} of {:g} vCPUs; ", count, name.text(), vcpus);
  return text;
}

TEST(Reports, ListEveryNeighbourButTheWorkloadItself) {
  const TestWorkload db{.workload_class = "db", .vcpus = 4};
  const TestWorkload twin{.workload_class = "web", .vcpus = 2};
  const struct {
    const char* name;
    const char* own_class;
    std::vector<TestWorkload> neighbours;
    const char* company;
  } cases[] = {
      {"alone", "web", {}, "nothing"},
      {"two of another class", "web", {db, db}, "2 db of 8 vCPUs; "},
      {"a twin", "web", {twin}, "1 web of 2 vCPUs; "},
      {"a larger one of its class", "web", {{"", "web", 6}}, "1 web of 6 vCPUs; "},
      {"a twin with a limit", "web", {{"", "web", 2, 1024, {.limits = {2}}}}, "1 web of 2 vCPUs; "},
      {"a neighbour with no class", "web", {db, {}}, "nothing"},
      {"no class of its own", "", {db}, "nothing"},
  };
  for (const auto& c : cases) {
    Fleet fleet;
    add_node(fleet, {.name = "n"});
    for (const TestWorkload& neighbour : c.neighbours) add_resident(fleet, "n", neighbour);
    const Uuid own = add_resident(fleet, "n", {"own", c.own_class, 2});
    EXPECT_EQ(company_in(observe_slowdown(fleet, *fleet.consumer(own), 1.5F)), c.company) << c.name;
  }
}

TEST(Reports, GoToTheNodesTypeUnlessTheWorkloadIsMoving) {
  for (const std::string type : {"", "arm"}) {
    Fleet fleet;
    add_node(fleet, {.name = "n", .type = type});
    add_resident(fleet, "n", {"other", "db"});
    Consumer own = *fleet.consumer(add_resident(fleet, "n", {"own", "web"}));
    const auto seen = observe_slowdown(fleet, own, 1.5F);
    ASSERT_TRUE(seen);
    EXPECT_EQ(seen->node_type.text(), type.empty() ? "default" : type);
    EXPECT_EQ(seen->observation.workload_class.text(), "web");
    EXPECT_EQ(seen->observation.slowdown, 1.5F);
    own.move = Cow(Move{own.allocations, own.allocations});
    EXPECT_FALSE(observe_slowdown(fleet, own, 1.5F));
  }
}

TEST(Reports, AQoeGivesASlowdownOnlyWhereTheCurveHasJustOne) {
  constexpr float kNone = -1;
  const std::vector<QoePoint> falling{{1, 5}, {2, 3}, {4, 2}};
  const struct {
    const char* name;
    std::vector<QoePoint> curve;
    float qoe;
    float slowdown;
  } cases[] = {
      {"on the first leg", falling, 4.5F, 1.25F},
      {"at a corner", falling, 3, 2},
      {"on the last leg", falling, 2.5F, 3},
      {"above the curve", falling, 5.5F, kNone},
      {"below the curve", falling, 1, kNone},
      {"a latency, which rises", {{1, 10}, {3, 50}}, 20, 1.5F},
      {"on a level stretch", {{1, 5}, {2, 5}, {3, 1}}, 5, kNone},
      {"met twice", {{1, 5}, {2, 1}, {3, 5}}, 3, kNone},
      {"no curve", {}, 3, kNone},
  };
  for (const auto& c : cases) {
    Fleet fleet;
    add_class(fleet, {.name = "video", .qoe_curve = c.curve});
    EXPECT_FLOAT_EQ(slowdown_at_qoe(fleet, {.workload_class = Symbol("video")}, c.qoe).value_or(kNone), c.slowdown)
        << c.name;
    EXPECT_FALSE(slowdown_at_qoe(fleet, {.workload_class = Symbol("undeclared")}, c.qoe));
  }
}

}  // namespace
}  // namespace berth

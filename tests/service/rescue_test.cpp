#include "service/planner/rescue.h"

#include <random>

#include "tests/service/plans.h"

namespace berth {
namespace {

// A video needs a QoE of 4. It gets 5 alone, 4.6 beside a mild workload, and 3 beside a harsh one.
Fleet fleet_for_videos() {
  Fleet fleet;
  add_matrix(fleet, {.classes = {"video", "mild", "harsh"}, .slowdown = {{1, 1.1F, 1.5F}, {1, 1, 1}, {1, 1, 1}}});
  add_class(fleet, {.name = "video", .qoe_curve = {{1, 5}, {2, 1}}, .min_qoe = 4});
  return fleet;
}

void add_node_running(Fleet& fleet, const std::string& node, const std::string& workload_class,
                      std::int64_t vcpus = 2) {
  add_node(fleet, {.name = node, .vcpus = vcpus});
  add_resident(fleet, node, {.workload_class = workload_class});
}

// Both `bad` and `worse` suffer, and `refuge` has room for one.
Fleet fleet_with_two_sufferers() {
  Fleet fleet = fleet_for_videos();
  for (const std::string name : {"bad", "worse"}) {
    add_node_running(fleet, name + "-home", "harsh", 4);
    add_resident(fleet, name + "-home", {name, "video"});
  }
  add_node_running(fleet, "refuge", "mild");
  return fleet;
}

TEST(Rescue, GivesTheLastPlaceToTheWorstOffThatMayMove) {
  const std::vector<Sufferer> sufferers{{test_uuid("bad"), 0, 3.5F}, {test_uuid("worse"), 1, 2}};
  const char* const second_choice = "bad: bad-home > refuge";
  const struct {
    const char* name;
    void (*arrange)(Fleet& fleet, PlanRequest& request);
    const char* moves;
    const char* stranded;
  } cases[] = {
      {"both may", [](Fleet&, PlanRequest&) {}, "worse: worse-home > refuge",
       "bad: no node is predicted to meet its objective"},
      {"pinned", [](Fleet& fleet, PlanRequest&) { pin_workload(fleet, "worse"); }, second_choice,
       "worse: it is pinned"},
      {"cooling down", [](Fleet& fleet, PlanRequest&) { set_moved_at(fleet, "worse", kPlanTime); }, second_choice,
       "worse: it is cooling down"},
      {"deleted since", [](Fleet& fleet, PlanRequest&) { fleet.apply(DropConsumer{test_uuid("worse")}); },
       second_choice, ""},
      {"moved since", [](Fleet& fleet, PlanRequest&) { put_on_node(fleet, "worse", "bad-home"); }, second_choice, ""},
      {"content with its own objective",
       [](Fleet& fleet, PlanRequest&) {
         edit_workload(fleet, "worse", [](Consumer& video) { video.set_constraints({.limits = {.min_qoe = 2}}); });
       },
       second_choice, ""},
      {"no budget", [](Fleet&, PlanRequest& request) { request.max_moves = 0; }, "", ""},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Fleet fleet = fleet_with_two_sufferers();
    PlanRequest request = quick_plan_request();
    c.arrange(fleet, request);
    const Plan plan = plan_rescues(fleet, chain_of_pairs(), sufferers, request);
    EXPECT_EQ(moves_in(plan), c.moves);
    EXPECT_EQ(stranded_in(plan), c.stranded);
    EXPECT_TRUE(plan.rescues);
  }
}

TEST(Rescue, TakesTheCheapestNodeThatWouldDo) {
  Fleet fleet = fleet_with_two_sufferers();
  add_node(fleet, {.name = "empty"});
  const std::vector<Sufferer> sufferers{{test_uuid("bad"), 0, 3}};
  const Plan plan = plan_rescues(fleet, chain_of_pairs(), sufferers, quick_plan_request());
  EXPECT_EQ(moves_in(plan), "bad: bad-home > empty");
  EXPECT_NEAR(plan.gain, 0.5, 1e-5);
  // Of five workloads, two are slowed by a half, and then one.
  EXPECT_NEAR(plan.before, 1.2, 1e-5);
  EXPECT_NEAR(plan.after, 1.1, 1e-5);
}

TEST(Rescue, AlwaysAppliesAndLeavesEachMovedWorkloadInGoodCompany) {
  std::size_t rescued = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Fleet fleet = fleet_for_videos();
    std::vector<Sufferer> sufferers;
    for (NodeId node = 0; node < 8; ++node) {
      const bool is_harsh = random() % 3 != 0;
      const std::string name = fmt::format("{}{}", is_harsh ? "harsh" : "mild", node);
      add_node_running(fleet, name, is_harsh ? "harsh" : "mild", 2 + static_cast<std::int64_t>(random() % 2));
      if (is_harsh) sufferers.push_back({add_resident(fleet, name, {"video-" + name, "video"}), node, 3});
    }
    PlanRequest request = quick_plan_request();
    request.max_moves = 1 + (seed % 5);
    const Plan plan = plan_rescues(fleet, chain_of_pairs(), sufferers, request);
    EXPECT_LE(plan.moves.size(), request.max_moves);
    EXPECT_NEAR(plan.gain, 0.4 * static_cast<double>(plan.moves.size()), 1e-4);
    std::vector<Change> changes;
    Transaction transaction(fleet, changes, kPlanTime);
    apply_plan(transaction, chain_of_pairs(), plan);
    for (const PlannedMove& move : plan.moves) EXPECT_TRUE(home_of(fleet, move.name).starts_with("mild")) << move.name;
    rescued += plan.moves.size();
  }
  EXPECT_GE(rescued, 20U);
}

}  // namespace
}  // namespace berth

#include "service/planner/annealing.h"
#include "tests/service/plans.h"
#include "tests/support/demand.h"
#include "tests/support/refusal.h"

namespace berth {
namespace {

struct PlanCase {
  const char* name;
  void (*arrange)(Fleet& fleet, PlanRequest& request);
  const char* moves;
  const char* stranded = "";
};

void expect_plans(const std::vector<PlanCase>& cases) {
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Fleet fleet = fleet_with_one_good_move();
    PlanRequest request = quick_plan_request();
    c.arrange(fleet, request);
    const Plan plan = make_plan(fleet, chain_of_pairs(), request);
    EXPECT_EQ(moves_in(plan), c.moves);
    EXPECT_EQ(stranded_in(plan), c.stranded);
    EXPECT_NE(plan.reason, "");
  }
}

constexpr const char* kTheGoodMove = "mover: crowded > spare";

TEST(Plan, ReportsWhatPartingTwoWorkloadsGains) {
  const Plan plan = make_plan(fleet_with_one_good_move(), chain_of_pairs(), quick_plan_request());
  ASSERT_EQ(moves_in(plan), kTheGoodMove);
  EXPECT_EQ(plan.moves[0].workload, test_uuid("mover"));
  EXPECT_NEAR(plan.moves[0].gain, 1, 1e-5);
  EXPECT_NEAR(plan.gain, 1, 1e-5);
  EXPECT_NEAR(plan.before, 1.5, 1e-5);
  EXPECT_NEAR(plan.after, 1, 1e-5);
  EXPECT_EQ(plan.chain, "default");
  EXPECT_FALSE(plan.drains || plan.rescues);
}

TEST(Plan, DoesNotAnnealOnceItsTimeIsUp) {
  const Fleet fleet = fleet_with_one_good_move();
  const PlanRequest request = quick_plan_request();
  const NodeSet open = open_nodes(fleet);
  const std::vector movable{*fleet.consumers().find(test_uuid("mover"))};
  Layout layout(fleet, chain_of_pairs(), request, movable, open);
  const Annealed found = anneal(layout, request, 1, -1);
  EXPECT_TRUE(found.was_hurried);
  EXPECT_THAT(found.displacements, testing::IsEmpty());
}

TEST(Plan, MovesOnlyWhatTheRequestAllows) {
  expect_plans({
      {"no budget", [](Fleet&, PlanRequest& request) { request.max_moves = 0; }, ""},
      {"a budget of one", [](Fleet&, PlanRequest& request) { request.max_moves = 1; }, kTheGoodMove},
      {"a price below the gain", [](Fleet&, PlanRequest& request) { request.min_gain = 0.98; }, kTheGoodMove},
      {"a price above the gain", [](Fleet&, PlanRequest& request) { request.min_gain = 1.01; }, ""},
      {"listed", [](Fleet&, PlanRequest& request) { request.only = {test_uuid("mover")}; }, kTheGoodMove},
      {"not listed", [](Fleet&, PlanRequest& request) { request.only = {test_uuid("fixed")}; }, ""},
      {"spared", [](Fleet&, PlanRequest& request) { request.spared = {test_uuid("mover")}; }, ""},
  });
}

TEST(Plan, LeavesAloneWhatIsPinnedMovingOrCoolingDown) {
  expect_plans({
      {"pinned", [](Fleet& fleet, PlanRequest&) { pin_workload(fleet, "mover"); }, ""},
      {"on the move", [](Fleet& fleet, PlanRequest&) { begin_resize(fleet, "mover"); }, ""},
      {"held for one of Nova's migrations",
       [](Fleet& fleet, PlanRequest&) {
         edit_workload(fleet, "mover", [](Consumer& consumer) { consumer.type = Symbol("MIGRATION"); });
       },
       ""},
      {"a second of cool-down left", [](Fleet& fleet, PlanRequest&) { set_moved_at(fleet, "mover", kPlanTime - 599); },
       ""},
      {"just cooled down", [](Fleet& fleet, PlanRequest&) { set_moved_at(fleet, "mover", kPlanTime - 600); },
       kTheGoodMove},
      {"never moved", [](Fleet&, PlanRequest& request) { request.cool_down = 2 * kPlanTime; }, kTheGoodMove},
  });
}

TEST(Plan, MovesOnlyToANodeThatAdmitsTheWorkload) {
  expect_plans({
      {"just room", [](Fleet& fleet, PlanRequest&) { add_resident(fleet, "spare", {"other", "quiet", 3}); },
       kTheGoodMove},
      {"no room",
       [](Fleet& fleet, PlanRequest&) { add_resident(fleet, "spare", {"other", "quiet", 4, 1024, {.pinned = true}}); },
       ""},
      {"one of its group is there",
       [](Fleet& fleet, PlanRequest&) {
         add_resident(fleet, "spare", {"other", "quiet", 1, 1024, {.group = Group{"apart"}, .pinned = true}});
       },
       ""},
  });
}

TEST(Plan, ADrainOverridesPriceAndCoolDownButNoPin) {
  expect_plans({
      {"at any price",
       [](Fleet& fleet, PlanRequest& request) {
         set_moved_at(fleet, "mover", kPlanTime);
         request.drain = {"crowded"};
         request.min_gain = 100;
         request.only = {test_uuid("fixed")};
       },
       kTheGoodMove, "fixed: it is pinned"},
      {"nothing goes to a drained node", [](Fleet&, PlanRequest& request) { request.drain = {"spare"}; }, ""},
      {"into worse company",
       [](Fleet& fleet, PlanRequest& request) {
         put_on_node(fleet, "mover", "spare");
         request.drain = {"spare"};
       },
       "mover: spare > crowded"},
      {"no budget",
       [](Fleet& fleet, PlanRequest& request) {
         put_on_node(fleet, "mover", "spare");
         request.drain = {"spare"};
         request.max_moves = 0;
       },
       "", "mover: max_moves is used up"},
      {"nowhere to go",
       [](Fleet& fleet, PlanRequest& request) {
         add_resident(fleet, "spare", {"large", "quiet", 4});
         request.drain = {"spare"};
       },
       "", "large: no other node admits it: the nearest, 'crowded', lacks 2 VCPU (4 wanted, 2 free)"},
  });
}

// Each node holds two of a kind, which would be better off with the other kind.
Fleet fleet_that_wants_an_exchange(std::int64_t vcpus) {
  Fleet fleet;
  add_matrix(fleet, {.classes = {"a", "b"}, .slowdown = {{1.5F, 1}, {1, 1.5F}}});
  for (const std::string name : {"a", "b"}) {
    add_node(fleet, {.name = name, .vcpus = vcpus});
    for (const char* number : {"0", "1"}) add_resident(fleet, name, {name + number, name});
  }
  return fleet;
}

TEST(Plan, ExchangesWorkloadsOnlyIfThereIsRoomToTakeTurns) {
  EXPECT_EQ(moves_in(make_plan(fleet_that_wants_an_exchange(2), chain_of_pairs(), quick_plan_request())), "");
  const Plan plan = make_plan(fleet_that_wants_an_exchange(3), chain_of_pairs(), quick_plan_request());
  EXPECT_EQ(plan.moves.size(), 2U);
  EXPECT_NEAR(plan.after, 1, 1e-5);
}

TEST(Plan, RelievesANodeWhoseCoresAreWantedTwiceOver) {
  Fleet fleet;
  set_typical(fleet, steady_forecast(1, false));
  for (const char* name : {"full", "idle"}) add_node(fleet, dense_node(name, 4));
  for (const char* name : {"x", "y"}) add_measured(fleet, "full", {.name = name, .vcpus = 4}, steady_forecast(1));
  const Plan plan = make_plan(fleet, test_config().chain(), quick_plan_request());
  ASSERT_EQ(plan.moves.size(), 1U);
  EXPECT_EQ(plan.moves[0].to, "idle");
  EXPECT_NEAR(plan.before, 2, 1e-3);
  EXPECT_NEAR(plan.after, 1, 1e-3);
}

TEST(Plan, BalancesVcpusWhereMemoryIsExactlyEven) {
  Fleet fleet;
  for (int at = 0; at < 2000; ++at) {
    add_node(fleet, {.name = std::to_string(at), .vcpus = 32});
    for (int vm = 0; vm < 4; ++vm) add_resident(fleet, std::to_string(at), {.vcpus = at % 2 == 0 ? 4 : 1});
  }
  PlanRequest request = quick_plan_request();
  request.goal = "balance";
  EXPECT_EQ(make_plan(fleet, chain_of_pairs(), request).moves.size(), 20U);
}

TEST(Plan, OfAnEmptyFleetHasNoMoves) {
  const Plan plan = make_plan({}, chain_of_pairs(), quick_plan_request());
  EXPECT_EQ(moves_in(plan), "");
  EXPECT_EQ(plan.before, 1);
  EXPECT_EQ(plan.after, 1);
}

TEST(Plan, RefusesAnUnknownNodeAndCostsThatCannotBeSummed) {
  const Fleet fleet = fleet_with_one_good_move();
  EXPECT_EQ(fault_from([&] { make_plan(fleet, chain_of_pairs(), {.drain = {"nowhere"}}); }), Fault::kInvalid);
  const Config scaled = test_config("[chain:default]\nscaling = min_max");
  EXPECT_EQ(fault_from([&] { make_plan(fleet, scaled.chain(), {}); }), Fault::kInvalid);
}

}  // namespace
}  // namespace berth

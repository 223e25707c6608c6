// This file adds a goal, and no other file knows of it.
#include "service/planner/goal.h"
#include "tests/service/plans.h"

namespace berth {
namespace {

void gather_on_spare(Proposal& proposal, Plan& /*plan*/) {
  const NodeId spare = proposal.fleet().find_node("spare")->id;
  for (const auto& each : proposal.residents(proposal.fleet().find_node("crowded")->id))
    proposal.try_move(proposal.unit_of(each), spare, {"gather"});
}

std::string explain_gathering(const Fleet& /*before*/, const Fleet& /*after*/, const Chain& /*chain*/,
                              const Relocation& /*move*/) {
  return "It joins the others.";
}

const GoalRegistration kGatherGoal({"gather", gather_on_spare, explain_gathering});

TEST(NewGoal, IsFoundByNameAndKeepsEveryRule) {
  PlanRequest request = quick_plan_request();
  request.goal = "gather";
  const Plan plan = make_plan(fleet_with_one_good_move(), chain_of_pairs(), request);
  ASSERT_EQ(moves_in(plan), "mover: crowded > spare");
  EXPECT_EQ(plan.moves[0].reason, "It joins the others.");
  EXPECT_THAT(no_such_goal("gater"), testing::HasSubstr("gather"));
}

}  // namespace
}  // namespace berth

// What every plan promises, on seeded fleets that are tight, badly laid out and full of constraints.
#include <random>
#include <set>

#include "tests/service/plans.h"

namespace berth {
namespace {

struct SeededPlan {
  Fleet fleet;
  PlanRequest request;
  Plan plan;
};

void add_random_residents(SeededPlan& seeded, const TestNode& node, std::mt19937& random) {
  std::set<std::string> groups;
  for (std::int64_t left = node.vcpus - static_cast<std::int64_t>(random() % 5); left > 0;) {
    TestWorkload spec{.name = fmt::format("w{}", seeded.fleet.consumers().size()),
                      .workload_class = std::to_string(random() % 4),
                      .vcpus = std::min<std::int64_t>(left, 1 + (random() % 3))};
    left -= spec.vcpus;
    const std::string group = std::to_string(random() % 2);
    if (random() % 4 == 0 && groups.insert(group).second) spec.constraints.group = Group{group};
    if (random() % 5 == 0) spec.constraints.required = test_symbols(node.traits);
    spec.constraints.pinned = random() % 10 == 0;
    const Uuid uuid = add_resident(seeded.fleet, node.name, spec);
    if (random() % 10 == 0) set_moved_at(seeded.fleet, spec.name, kPlanTime - 1);
    if (random() % 20 == 0) seeded.request.spared.insert(uuid);
  }
}

SeededPlan seeded_plan(unsigned seed) {
  std::mt19937 random(seed);
  SeededPlan seeded{.request = quick_plan_request()};
  TestMatrix matrix{.classes = {"0", "1", "2", "3"}, .slowdown = {4, std::vector<float>(4)}};
  for (auto& row : matrix.slowdown) {
    for (float& cell : row) cell = 1 + (static_cast<float>(random() % 60) / 100);
  }
  add_matrix(seeded.fleet, matrix);
  for (int at = 0; at < 6; ++at) {
    TestNode node{.name = fmt::format("n{}", at), .vcpus = 6 + static_cast<std::int64_t>(random() % 4)};
    if (at % 2 == 0) node.traits = {"CUSTOM_FAST"};
    add_node(seeded.fleet, node);
    add_random_residents(seeded, node, random);
  }
  seeded.request.seed = seed;
  seeded.request.max_moves = std::array{1U, 2U, 3U, 5U, 20U}[seed % 5];
  seeded.request.min_gain = seed % 4 == 0 ? 0.2 : 0.02;
  if (seed % 3 == 0) seeded.request.drain = {"n0", "n1"};
  if (seed % 6 == 0) seeded.request.drain.pop_back();
  seeded.plan = make_plan(seeded.fleet, chain_of_pairs(), seeded.request);
  return seeded;
}

// The plans are made once, for all the tests.
void for_each_seeded_plan(const std::function<void(const Fleet&, const PlanRequest&, const Plan&)>& check) {
  static std::vector<SeededPlan> plans;
  for (unsigned seed = 0; seed < 45; ++seed) {
    if (seed == plans.size()) plans.push_back(seeded_plan(seed));
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, moves_in(plans[seed].plan)));
    check(plans[seed].fleet, plans[seed].request, plans[seed].plan);
  }
}

Fleet carried_out(Fleet fleet, const Plan& plan) {
  for (const PlannedMove& move : plan.moves) put_on_node(fleet, move.name, move.to);
  return fleet;
}

std::vector<const Consumer*> residents_of(const Node& node) {
  std::vector<const Consumer*> residents;
  node.consumers.for_each([&](const Uuid&, const Cow<Consumer>& consumer) { residents.push_back(consumer.get()); });
  return residents;
}

// Straight from the matrix, so that it shares no mistake with the slowdown model.
double summed_pair_excess(const Fleet& fleet) {
  const SlowdownMatrix& matrix = *fleet.matrix_for(Symbol());
  double sum = 0;
  fleet.for_each_node([&](const Node& node) {
    const auto residents = residents_of(node);
    for (const Consumer* a : residents) {
      for (const Consumer* b : residents) {
        if (a != b)
          sum += matrix.cell(matrix.index_of(a->workload_class), matrix.index_of(b->workload_class)).slowdown - 1;
      }
    }
  });
  return sum;
}

void expect_rules_hold_on(const Node& node) {
  EXPECT_GE(node.root().inventory(kVcpu)->free(), 0);
  std::set<std::string> groups;
  for (const Consumer* resident : residents_of(node)) {
    const Constraints& wanted = resident->constraints();
    EXPECT_TRUE(!wanted.group || groups.insert(wanted.group->name).second) << resident->name;
    EXPECT_TRUE(wanted.required.empty() || wanted.required == node.root().traits) << resident->name;
  }
}

bool is_drained(const PlanRequest& request, const std::string& node) {
  return std::ranges::count(request.drain, node) > 0;
}

// Without this, a planner that never moved anything would pass the rest.
TEST(EveryPlan, IsDrawnFromFleetsThatGiveThePlannerWork) {
  std::size_t improved = 0;
  std::size_t at_the_budget = 0;
  std::size_t long_plans = 0;
  for_each_seeded_plan([&](const Fleet&, const PlanRequest& request, const Plan& plan) {
    improved += plan.after < plan.before ? 1 : 0;
    at_the_budget += plan.moves.size() == request.max_moves ? 1 : 0;
    long_plans += plan.moves.size() >= 4 ? 1 : 0;
  });
  EXPECT_GE(improved, 25U);
  EXPECT_GE(at_the_budget, 10U);
  EXPECT_GE(long_plans, 5U);
}

TEST(EveryPlan, KeepsCapacityTraitsAndAntiAffinityAfterEachMove) {
  for_each_seeded_plan([](const Fleet& start, const PlanRequest&, const Plan& plan) {
    Fleet fleet = start;
    for (const PlannedMove& move : plan.moves) {
      ASSERT_EQ(home_of(fleet, move.name), move.from);
      EXPECT_NE(move.to, move.from);
      put_on_node(fleet, move.name, move.to);
      expect_rules_hold_on(*fleet.find_node(move.to));
    }
  });
}

TEST(EveryPlan, KeepsToItsBudgetAndMovesNothingTwice) {
  for_each_seeded_plan([](const Fleet&, const PlanRequest& request, const Plan& plan) {
    EXPECT_LE(plan.moves.size(), request.max_moves);
    std::set<Uuid> moved;
    for (const PlannedMove& move : plan.moves) EXPECT_TRUE(moved.insert(move.workload).second) << move.name;
  });
}

TEST(EveryPlan, LeavesPinnedAndCoolingWorkloadsWhereTheyAre) {
  for_each_seeded_plan([](const Fleet& fleet, const PlanRequest& request, const Plan& plan) {
    for (const PlannedMove& move : plan.moves) {
      const Consumer& moved = *fleet.consumer(move.workload);
      EXPECT_FALSE(moved.constraints().pinned) << move.name;
      const bool is_cooling = (moved.moved_at > 0 && move.why != "room") || request.spared.contains(moved.uuid);
      EXPECT_TRUE(!is_cooling || is_drained(request, move.from)) << move.name;
    }
  });
}

TEST(EveryPlan, SendsNothingToADrainedNodeAndNamesWhatStaysThere) {
  for_each_seeded_plan([](const Fleet& fleet, const PlanRequest& request, const Plan& plan) {
    EXPECT_EQ(plan.drains, !request.drain.empty());
    for (const PlannedMove& move : plan.moves) EXPECT_FALSE(is_drained(request, move.to)) << move.name;
    const Fleet after = carried_out(fleet, plan);
    std::multiset<std::string> left;
    for (const std::string& node : request.drain) {
      for (const Consumer* resident : residents_of(*after.find_node(node))) left.insert(resident->name);
    }
    std::multiset<std::string> named;
    for (const auto& [name, why] : plan.stranded) named.insert(name);
    EXPECT_EQ(named, left);
  });
}

TEST(EveryPlan, ReportsTrueCosts) {
  for_each_seeded_plan([](const Fleet& start, const PlanRequest&, const Plan& plan) {
    Fleet fleet = start;
    for (const PlannedMove& move : plan.moves) {
      const double before = summed_pair_excess(fleet);
      put_on_node(fleet, move.name, move.to);
      EXPECT_NEAR(move.gain, before - summed_pair_excess(fleet), 1e-3) << move.name;
    }
    const auto workloads = static_cast<double>(fleet.consumers().size());
    EXPECT_NEAR(plan.gain, summed_pair_excess(start) - summed_pair_excess(fleet), 1e-3);
    EXPECT_NEAR(plan.before, 1 + (summed_pair_excess(start) / workloads), 1e-4);
    EXPECT_NEAR(plan.after, 1 + (summed_pair_excess(fleet) / workloads), 1e-4);
  });
}

TEST(EveryPlan, EarnsThePriceOfTheMovesForItsGoal) {
  for_each_seeded_plan([](const Fleet& fleet, const PlanRequest& request, const Plan& plan) {
    PlanRequest drain_alone = request;
    drain_alone.goal.clear();
    const Plan forced = make_plan(fleet, chain_of_pairs(), drain_alone);
    EXPECT_GE(plan.gain - forced.gain + 1e-5,
              request.min_gain * static_cast<double>(plan.moves.size() - forced.moves.size()));
  });
}

TEST(EveryPlan, AppliesToTheFleetThatItWasMadeFor) {
  for_each_seeded_plan([](const Fleet& start, const PlanRequest&, const Plan& plan) {
    Fleet fleet = start;
    std::vector<Change> changes;
    Transaction transaction(fleet, changes, kPlanTime);
    apply_plan(transaction, chain_of_pairs(), plan);
    const Fleet expected = carried_out(start, plan);
    EXPECT_EQ(fleet.consumers().size(), start.consumers().size());
    start.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& before) {
      const bool moved = std::ranges::count(plan.moves, uuid, &PlannedMove::workload) > 0;
      EXPECT_EQ(home_of(fleet, before->name), home_of(expected, before->name));
      EXPECT_EQ(fleet.consumer(uuid)->moved_at, moved ? kPlanTime : before->moved_at) << before->name;
      EXPECT_TRUE(fleet.consumer(uuid)->workload() == before->workload()) << before->name;
    });
  });
}

TEST(EveryPlan, IsTheSameForTheSameSeed) {
  for_each_seeded_plan([](const Fleet& fleet, const PlanRequest& request, const Plan& plan) {
    // Only long plans leave the search much to choose.
    if (request.max_moves < 20) return;
    const Plan again = make_plan(fleet, chain_of_pairs(), request);
    EXPECT_EQ(moves_in(again), moves_in(plan));
    EXPECT_EQ(again.gain, plan.gain);
  });
}

}  // namespace
}  // namespace berth

// What fits and what survives, on seeded fleets, against repeated scheduling and against brute force.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "models/capacity/trend.h"
#include "service/capacity/failover_report.h"
#include "service/capacity/room.h"
#include "service/capacity/victims.h"
#include "service/placing/schedule.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

class SeededShapes {
 public:
  explicit SeededShapes(unsigned seed) : random_(seed) {}

  int below(int end) { return static_cast<int>(random_() % end); }

  void add_nodes(Fleet& fleet, int count, bool with_children) {
    for (int at = 0; at < count; ++at) {
      const std::string name = std::to_string(at);
      const bool is_nested = with_children && below(3) == 0;
      add_node(fleet, {.name = name,
                       .vcpus = is_nested ? 0 : 4 + below(9),
                       .memory_mb = 1024L * (4 + below(13)),
                       .traits = std::vector<std::string>(below(3) > 0 ? 1 : 0, "CUSTOM_FAST"),
                       .labels = {{"rack", std::to_string(at % 3)}}});
      for (int cell = 0; is_nested && cell < 2; ++cell)
        add_node(fleet,
                 {.name = fmt::format("{}.{}", at, cell), .vcpus = 3 + below(4), .memory_mb = 0, .parent = name});
    }
  }

  Workload workload(bool with_limits) {
    const std::array groups{Group{"apart"}, Group{"racks", Policy::kAntiAffinity, Symbol("rack"), 2},
                            Group{"together", Policy::kAffinity}};
    TestWorkload spec{.workload_class = std::to_string(below(2)), .vcpus = 1 + below(4)};
    spec.memory_mb = 1024L * (1 + below(4));
    if (below(4) == 0) spec.constraints.required = {Symbol("CUSTOM_FAST")};
    if (below(3) == 0) spec.constraints.group = groups.at(below(3));
    if (with_limits && below(2) == 0) spec.constraints.limits.max_slowdown = 1.3F;
    return test_workload(spec);
  }

 private:
  std::mt19937 random_;
};

bool is_placed(TestLedger& ledger, const Workload& workload) {
  return !schedule(ledger.transaction, ledger.config.chain(), workload).options.empty();
}

TEST(Room, IsWhatRepeatedSchedulingGives) {
  std::set<std::string> limits;
  for (unsigned seed = 0; seed < 400; ++seed) {
    SeededShapes shapes(seed);
    TestLedger ledger(seed % 4 == 0 ? "[chain:default]\nfilters = resource_fit, traits, affinity, failover\n" : "");
    add_matrix(ledger.fleet, {.classes = {"0", "1"}, .slowdown = {{1.08F, 1.02F}, {1.2F, 1.01F}}});
    shapes.add_nodes(ledger.fleet, 2 + shapes.below(7), true);
    for (int left = shapes.below(10); left > 0; --left) is_placed(ledger, shapes.workload(true));
    const Workload asked = shapes.workload(true);

    const Room room = count_room(ledger.fleet, ledger.config.chain(), {.workload = asked, .time_limit_seconds = 1e6});
    std::int64_t placed = 0;
    while (is_placed(ledger, asked)) ++placed;
    ASSERT_EQ(room.fits, placed) << "seed " << seed;
    EXPECT_FALSE(room.is_lower_bound);
    limits.insert(room.limited_by);
  }
  EXPECT_THAT(limits, testing::IsSupersetOf({"VCPU", "MEMORY_MB", "affinity", "complementarity", "failover"}));
}

TEST(Room, ASearchPastItsTimeGivesALowerBound) {
  TestLedger ledger;
  add_matrix(ledger.fleet, {.classes = {"0"}, .slowdown = {{1.001F}}});
  add_node(ledger.fleet, {.name = "n"});
  const Workload asked = test_workload({.workload_class = "0", .constraints = {.limits = {.max_slowdown = 2}}});
  const Room room = count_room(ledger.fleet, ledger.config.chain(), {.workload = asked, .time_limit_seconds = 0});
  EXPECT_TRUE(room.is_lower_bound);
  EXPECT_LT(room.fits, 16);
}

// Tries every node for every workload, and asks the chain each time.
bool can_all_land(const Fleet& fleet, const Chain& chain, std::span<const Workload> homeless,
                  std::span<const NodeId> targets) {
  if (homeless.empty()) return true;
  return std::ranges::any_of(targets, [&](NodeId target) {
    if (!Evaluation(fleet, chain, homeless.front(), false).admits(target)) return false;
    Fleet after = fleet;
    Consumer consumer = new_consumer(homeless.front());
    consumer.allocations = fit(fleet, fleet.node(target), homeless.front(), chain);
    after.apply(PutConsumer{Cow(std::move(consumer))});
    return can_all_land(after, chain, homeless.subspan(1), targets);
  });
}

std::vector<std::string> uncovered_by_brute_force(const Fleet& fleet, const Chain& chain, bool by_rack) {
  const auto domain_name = [&](const Node& node) { return std::to_string(by_rack ? node.id % 3 : node.id); };
  std::set<std::string> domains;
  fleet.for_each_node([&](const Node& node) { domains.insert(domain_name(node)); });
  std::vector<std::string> uncovered;
  for (const std::string& failed : domains) {
    Fleet rest = fleet;
    std::vector<Workload> homeless;
    std::vector<NodeId> targets;
    fleet.for_each_node([&](const Node& node) {
      if (domain_name(node) != failed) return targets.push_back(node.id);
      node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
        homeless.push_back(consumer->workload());
        rest.apply(DropConsumer{uuid});
      });
    });
    if (!can_all_land(rest, chain, homeless, targets)) uncovered.push_back(failed);
  }
  return uncovered;
}

TEST(FailoverReport, AgreesWithBruteForce) {
  std::array<int, 2> verdicts{};
  for (unsigned seed = 0; seed < 400; ++seed) {
    SeededShapes shapes(seed);
    TestLedger ledger;
    shapes.add_nodes(ledger.fleet, 3 + shapes.below(3), false);
    for (int left = 3 + shapes.below(9); left > 0; --left) is_placed(ledger, shapes.workload(false));
    const bool by_rack = seed % 2 == 0;

    const FailoverReport report =
        report_failover(ledger.fleet, ledger.config.chain(), Symbol(by_rack ? "rack" : ""), 1e6);
    std::vector<std::string> uncovered;
    for (const auto& each : report.uncovered) {
      uncovered.push_back(each.domain);
      EXPECT_TRUE(each.is_certain);
      EXPECT_FALSE(each.stranded.empty());
    }
    ASSERT_EQ(uncovered, uncovered_by_brute_force(ledger.fleet, ledger.config.chain(), by_rack)) << "seed " << seed;
    ++verdicts.at(uncovered.empty() ? 0 : 1);
  }
  EXPECT_THAT(verdicts, testing::Each(testing::Gt(80)));
}

TEST(FailoverFilter, RefusesOnlyWhatWouldEndFailover) {
  const Config plain = test_config();
  int refused = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    SeededShapes shapes(seed);
    TestLedger ledger("[chain:default]\nfilters = resource_fit, traits, affinity, failover\n");
    shapes.add_nodes(ledger.fleet, 3 + shapes.below(2), false);
    for (int left = 12; left > 0; --left) {
      // The filter keeps its model between decisions, so it must follow departures too.
      std::vector<Uuid> running;
      ledger.fleet.consumers().for_each([&](const Uuid& uuid, const auto& /*consumer*/) { running.push_back(uuid); });
      if (left % 4 == 0 && !running.empty()) ledger.fleet.apply(DropConsumer{running.front()});
      const Workload workload = shapes.workload(false);
      if (is_placed(ledger, workload)) {
        ASSERT_THAT(uncovered_by_brute_force(ledger.fleet, plain.chain(), false), testing::IsEmpty())
            << "seed " << seed;
        continue;
      }
      ledger.fleet.for_each_node([&](const Node& node) {
        if (!Evaluation(ledger.fleet, plain.chain(), workload).admits(node.id)) return;
        Fleet forced = ledger.fleet;
        Consumer consumer = new_consumer(workload);
        consumer.allocations = fit(forced, node, workload, plain.chain());
        forced.apply(PutConsumer{Cow(std::move(consumer))});
        EXPECT_THAT(uncovered_by_brute_force(forced, plain.chain(), false), testing::Not(testing::IsEmpty()))
            << "seed " << seed;
        ++refused;
      });
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(Victims, AreTheFewestAndThenTheLeastImportant) {
  TestLedger ledger;
  const auto spot = [&](std::string_view node, const std::string& name, std::int64_t vcpus, int priority) {
    add_resident(ledger.fleet, node,
                 {.name = name, .vcpus = vcpus, .constraints = {.priority = priority, .preemptible = true}});
  };
  for (const char* name : {"a", "b", "c"}) add_node(ledger.fleet, {.name = name, .vcpus = 4});
  spot("a", "a1", 2, 0);
  spot("a", "a2", 2, 0);
  spot("b", "b1", 4, 3);
  spot("c", "c1", 4, 2);
  const auto victims_of = [&](int priority) {
    std::vector<std::string> names;
    const Workload newcomer = test_workload({.vcpus = 4, .constraints = {.priority = priority}});
    for (const Consumer* victim :
         choose_victims(ledger.fleet, ledger.config.chain(), newcomer, open_nodes(ledger.fleet))
             .value_or(Eviction{})
             .victims)
      names.push_back(victim->name);
    return names;
  };
  EXPECT_THAT(victims_of(9), testing::ElementsAre("c1"));
  EXPECT_THAT(victims_of(2), testing::UnorderedElementsAre("a1", "a2"));
  EXPECT_THAT(victims_of(0), testing::IsEmpty());
}

TEST(Trend, NeedsAWeek) {
  std::vector<DailyUse> points;
  for (double day = 0; points.size() < 7; ++day) points.push_back({day, 100 + (3 * day)});
  EXPECT_FALSE(find_trend(points));
  points.push_back({7, 121});
  const Trend trend = find_trend(points).value_or(Trend{});
  EXPECT_NEAR(trend.low, 3, 1e-9);
  EXPECT_NEAR(trend.high, 3, 1e-9);
}

TEST(Trend, ItsRangeHoldsTheTrueGrowthNineTimesInTen) {
  std::mt19937 random(1);
  std::normal_distribution<double> step(2, 10);
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<DailyUse> points{{0, 1000}};
    while (std::ssize(points) < 8 + (trial % 40))
      points.push_back({points.back().day + 1, points.back().used + step(random)});
    const Trend trend = find_trend(points).value_or(Trend{});
    held += trend.low < 2 && 2 < trend.high ? 1 : 0;
  }
  EXPECT_NEAR(held, 1800, 50);
}

}  // namespace
}  // namespace berth

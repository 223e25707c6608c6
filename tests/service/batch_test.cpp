#include "service/placing/batch.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "service/placing/schedule.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

TEST(Batch, FillsAFleetExactlyWhateverTheOrder) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TestLedger ledger;
    std::vector<Workload> workloads;
    for (int node = 0; node < 5; ++node) {
      add_node(ledger.fleet, {.name = std::to_string(node), .vcpus = 24});
      for (std::int64_t left = 24; left > 0; left -= workloads.back().amount(kVcpu)) {
        workloads.push_back(test_workload({.vcpus = std::min<std::int64_t>(left, 3 + (random() % 10))}));
      }
    }
    std::ranges::shuffle(workloads, random);
    ASSERT_FALSE(schedule_batch(ledger.transaction, ledger.config.chain(), workloads).front().is_refusal());
    EXPECT_EQ(ledger.fleet.fill(kVcpu), 1);
  }
}

TEST(Batch, FindsTheOnlyNodeThatHoldsAWholeAffinityGroup) {
  TestLedger ledger;
  for (int node = 0; node < 300; ++node) add_node(ledger.fleet, {.name = std::to_string(node), .vcpus = 8});
  add_node(ledger.fleet, {.name = "large", .vcpus = 64});
  add_resident(ledger.fleet, "large", {.vcpus = 48});
  const std::vector workloads(4, test_workload({.vcpus = 4, .constraints = {.group = Group{"g", Policy::kAffinity}}}));
  const auto decisions = schedule_batch(ledger.transaction, ledger.config.chain(), workloads);
  ASSERT_EQ(decisions.size(), 4U);
  for (const auto& decision : decisions) EXPECT_EQ(decision.options.front().node, "large");
}

TEST(Batch, ThatCannotFitClaimsNothing) {
  TestLedger ledger;
  for (int node = 0; node < 20; ++node) add_node(ledger.fleet, {.name = std::to_string(node), .vcpus = 10});
  const std::vector workloads(21, test_workload({.vcpus = 6}));
  EXPECT_TRUE(schedule_batch(ledger.transaction, ledger.config.chain(), workloads).front().is_refusal());
  EXPECT_TRUE(ledger.changes.empty());
}

TEST(Scheduler, RotatesOverAFleetAboveItsBudget) {
  TestLedger ledger("[chain:default]\nnode_budget = 100");
  for (int node = 0; node < 1024; ++node) add_node(ledger.fleet, {.name = std::to_string(node)});
  std::set<int> pages;
  for (int count = 0; count < 4; ++count) {
    const Decision decision = schedule(ledger.transaction, ledger.config.chain(), test_workload());
    EXPECT_EQ(decision.considered, 256);
    pages.insert(std::stoi(decision.options.front().node) / 256);
  }
  EXPECT_EQ(pages.size(), 4U);
}

TEST(Scheduler, NeverOverbooksEvenWithoutTheResourceFilter) {
  TestLedger ledger("[chain:default]\nfilters = zone");
  add_node(ledger.fleet, {.name = "a", .vcpus = 2});
  const Decision decision = schedule(ledger.transaction, ledger.config.chain(), test_workload({.vcpus = 3}));
  ASSERT_TRUE(decision.is_refusal());
  EXPECT_EQ(decision.nearest->filter, "capacity");
}

TEST(Scheduler, BestEffortTakesTheNodeThatMissesByLeast) {
  TestLedger ledger("[chain:lenient]\nqoe_threshold.best_effort = true");
  add_matrix(ledger.fleet,
             {.classes = {"video", "mild", "harsh"}, .slowdown = {{1, 1.6F, 1.9F}, {9, 1, 1}, {1, 1, 1}}});
  add_class(ledger.fleet, {.name = "video", .qoe_curve = {{1, 5}, {2, 1}}, .min_qoe = 4});
  for (const auto* name : {"harsh", "mild"}) {
    add_node(ledger.fleet, {.name = name});
    add_resident(ledger.fleet, name, {.workload_class = name});
  }
  const Workload video = test_workload({.workload_class = "video"});
  EXPECT_TRUE(schedule(ledger.transaction, ledger.config.chain(), video).is_refusal());
  const Decision decision = schedule(ledger.transaction, ledger.config.chain("lenient"), video);
  EXPECT_TRUE(decision.best_effort);
  EXPECT_EQ(decision.options.front().node, "mild");
}

}  // namespace
}  // namespace berth

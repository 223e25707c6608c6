// Seeded fleets of many pages: the scan that passes over pages against one that weighs every node.
#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "service/placing/schedule.h"
#include "service/scheduler/scheduler.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

constexpr int kNodes = 2100;

class WideFleet {
 public:
  explicit WideFleet(unsigned seed) : random_(seed), class_count_(seed % 2 == 0 ? 40 : 3) {
    for (int at = 0; at < kNodes; ++at) {
      const bool is_odd = seed > 0 && below(3) == 0;
      TestNode node{.name = std::to_string(at), .vcpus = is_odd ? 4 : 8, .type = is_odd ? "other" : ""};
      if (below(50) == 0) node.traits.emplace_back(kDisabledTrait.text());
      if (below(50) == 0) node.inventories.push_back({.resource = kVcpu, .total = 8, .step_size = 2});
      add_node(ledger.fleet, node);
    }
    change_matrices();
    for (int at = 0; at < 2 * kNodes; ++at) add_resident(ledger.fleet, std::to_string(below(kNodes)), any_workload());
  }

  void change_matrices() {
    std::vector<std::string> classes(class_count_);
    for (int at = 0; at < class_count_; ++at) classes[at] = std::to_string(at);
    for (const char* type : {"default", class_count_ > 3 ? "other" : "default"}) {
      std::vector rows(class_count_, std::vector<float>(class_count_));
      for (auto& row : rows)
        std::ranges::generate(row, [this] { return 0.98F + (static_cast<float>(below(30)) / 100); });
      add_matrix(ledger.fleet, {type, classes, rows, static_cast<float>(2 * below(2))});
    }
  }

  TestWorkload any_workload() {
    return {
        .workload_class = std::to_string(below(class_count_)), .vcpus = 1L << below(2), .memory_mb = 1 + below(16384)};
  }
  int below(int end) { return static_cast<int>(random_() % end); }

  TestLedger ledger;

 private:
  std::mt19937 random_;
  int class_count_;
};

std::vector<std::pair<NodeId, float>> nodes_and_costs(const Ranking& ranking) {
  std::vector<std::pair<NodeId, float>> best;
  best.reserve(ranking.best.size());
  for (const ScoredNode& node : ranking.best) best.emplace_back(node.id, node.cost);
  return best;
}

TEST(PageFloors, KeepTheChoiceTheTiesAndTheCountsOfTheExactCalculation) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    WideFleet wide(seed);
    Fleet& fleet = wide.ledger.fleet;
    const Chain& chain = wide.ledger.config.chain();
    NodeSet all;
    fleet.for_each_node([&](const Node& node) { all.insert(node.id); });
    const Fleet first = fleet;
    for (int step = 0; step < 150; ++step) {
      if (step == 100) wide.change_matrices();
      // What a thread remembers of one fleet must not leak into an earlier copy of it.
      if (step == 50) fleet = first;
      if (step % 3 == 0) fleet.apply(DropConsumer{Uuid{0, static_cast<std::uint64_t>(1 + wide.below(kNodes))}});
      const Workload workload = test_workload(wide.any_workload());
      // A scan among given nodes weighs them all, and a new thread remembers nothing.
      Ranking exact;
      std::jthread([&] { exact = Evaluation(fleet, chain, workload).rank({.top = 3, .among = &all}); }).join();
      const Ranking quick = Evaluation(fleet, chain, workload).rank({.top = 3});
      ASSERT_EQ(nodes_and_costs(quick), nodes_and_costs(exact)) << "seed " << seed << ", step " << step;
      ASSERT_EQ(quick.removed, exact.removed);
      ASSERT_FALSE(schedule(wide.ledger.transaction, chain, workload).is_refusal());
    }
  }
}

TEST(PageFloors, TheRebateFollowsALargeCensusWithinAStep) {
  WideFleet wide(1);
  Fleet& fleet = wide.ledger.fleet;
  std::set<std::uint32_t> stamps;
  for (int step = 0; step < 300; ++step) {
    add_resident(fleet, "0", {.workload_class = "0"});
    stamps.insert(fleet.census_stamp());
    const CensusEntry& entry = fleet.census()[fleet.slot_of(Symbol("0"))];
    ASSERT_LE(entry.count - entry.settled_count, static_cast<std::int64_t>(fleet.consumers().size() / 64));
  }
  EXPECT_LE(stamps.size(), 6U);
}

}  // namespace
}  // namespace berth

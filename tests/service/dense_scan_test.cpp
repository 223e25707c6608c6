// Seeded fleets of full nodes with limits, curves and samples: the quick scan against working out every node.
#include <gtest/gtest.h>

#include <thread>

#include "models/qoe/forecast.h"
#include "service/scheduler/scheduler.h"
#include "tests/support/demand.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

class DenseFleet {
 public:
  explicit DenseFleet(unsigned seed)
      : random_(seed), has_samples_(seed % 2 == 0), class_count_(seed % 5 == 0 ? 45 : 6) {
    if (has_samples_) set_typical(fleet, random_forecast(random_, false));
    for (int at = 0; at < kNodes; ++at) {
      TestNode node = dense_node(std::to_string(at), 8 + below(24));
      node.type = at % 3 == 0 ? "other" : "";
      add_node(fleet, node);
    }
    change_rules();
    for (int step = 0; step < 16 * kNodes; ++step) churn();
  }

  void change_rules() {
    std::vector<std::string> classes;
    for (int at = 0; at < class_count_; ++at) {
      // Level before the first point and after the last, and with a slope that may rise or fall between them.
      std::vector<QoePoint> curve{{between(0.9F, 1.1F), 5}};
      for (int left = 1 + below(3); left > 0; --left)
        curve.push_back({curve.back().slowdown + between(0.05F, 0.8F), curve.back().qoe * between(0.5F, 1)});
      add_class(fleet, {.name = classes.emplace_back(std::to_string(at)),
                        .qoe_curve = at == 0 ? std::vector<QoePoint>() : curve,
                        .min_qoe = at % 4 == 1 ? 3.0F : 0});
    }
    for (const char* type : {"default", "other"}) {
      std::vector rows(class_count_, std::vector<float>(class_count_));
      for (auto& row : rows) std::ranges::generate(row, [this] { return between(0.99F, 1.04F); });
      add_matrix(fleet, {type, classes, rows, static_cast<float>(2 * below(2))});
    }
  }

  TestWorkload any_workload() {
    return {.workload_class = std::to_string(below(class_count_)),
            .vcpus = 1L << below(3),
            .constraints = {.limits = {.max_slowdown = below(12) == 0 ? between(1.3F, 2) : 0}}};
  }

  void churn() {
    TestWorkload spec = any_workload();
    spec.name = fmt::format("vm{}", below(20 * kNodes));
    fleet.apply(DropConsumer{test_uuid(spec.name)});
    const bool is_measured = has_samples_ && below(4) > 0;
    add_measured(fleet, std::to_string(below(kNodes)), spec,
                 is_measured ? random_forecast(random_) : Cow<DemandForecast>());
  }

  Fleet fleet;

 private:
  static constexpr int kNodes = 30;

  int below(int end) { return static_cast<int>(random_() % end); }
  float between(float low, float high) { return std::uniform_real_distribution(low, high)(random_); }

  std::mt19937 random_;
  bool has_samples_;
  int class_count_;
};

// On a thread of its own, which remembers nothing, and by each plugin's plain functions.
std::map<NodeId, float> exact_costs(const Fleet& fleet, const Chain& chain, const Workload& workload) {
  std::map<NodeId, float> costs;
  std::jthread([&] {
    Evaluation evaluation(fleet, chain, workload);
    fleet.for_each_node([&](const Node& node) {
      if (!evaluation.admits(node.id)) return;
      for (const float part : evaluation.score(node.id).parts) costs[node.id] += part;
    });
  }).join();
  return costs;
}

TEST(DenseScan, ChoosesAsTheExactCalculationDoes) {
  const Config config = test_config();
  int bounded = 0;
  int turned_down = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    DenseFleet dense(seed);
    for (int step = 0; step < 12; ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      step == 6 ? dense.change_rules() : dense.churn();
      const Workload workload = test_workload(dense.any_workload());
      const std::map<NodeId, float> exact = exact_costs(dense.fleet, config.chain(), workload);
      std::vector<float> least;
      for (const auto& [node, cost] : exact) least.push_back(cost);
      std::ranges::sort(least);

      const Ranking ranking = Evaluation(dense.fleet, config.chain(), workload).rank({.top = 3});
      ASSERT_EQ(ranking.best.size(), std::min<std::size_t>(3, exact.size()));
      for (std::size_t at = 0; at < ranking.best.size(); ++at) {
        EXPECT_NEAR(exact.at(ranking.best[at].id), least[at], 1e-4);
        EXPECT_NEAR(ranking.best[at].cost, least[at], 1e-4);
      }
      const Question question{dense.fleet, workload, config.chain().indexes};
      bounded += QoeForecast(question).bound() != nullptr ? 1 : 0;
      turned_down += static_cast<int>(dense.fleet.node_count() - exact.size());
    }
  }
  EXPECT_EQ(bounded, 144);
  EXPECT_GT(turned_down, 144);
}

TEST(DenseScan, TheBoundOnQoeIsNeverAboveTheTruth) {
  const DegradationIndexes indexes;
  for (unsigned seed = 0; seed < 12; ++seed) {
    DenseFleet dense(seed);
    const Workload workload = test_workload(dense.any_workload());
    const Question question{dense.fleet, workload, indexes};
    QoeForecast forecast(question);
    const NodePage& page = *dense.fleet.pages()[0];
    const Column<float> bounds = forecast.bound()->on(page, page.present());
    dense.fleet.for_each_node([&](const Node& node) {
      EXPECT_LE(bounds[node.id], forecast.points_lost(node) + 1e-4F) << "seed " << seed << ", node " << node.id;
    });
  }
}

TEST(DenseScan, OfEqualNodesTheFirstWins) {
  TestLedger ledger;
  add_matrix(ledger.fleet, {.classes = {"a"}, .slowdown = {{1.01F}}});
  add_class(ledger.fleet, {.name = "a", .qoe_curve = {{1, 5}, {4, 1}}});
  for (int at = 0; at < 300; ++at) {
    add_node(ledger.fleet, {.name = std::to_string(at)});
    add_resident(ledger.fleet, std::to_string(at), {.workload_class = "a"});
  }
  const Workload workload = test_workload({.workload_class = "a"});
  const Ranking ranking = Evaluation(ledger.fleet, ledger.config.chain(), workload).rank({.top = 3});
  for (NodeId at = 0; at < 3; ++at) EXPECT_EQ(ranking.best.at(at).id, at);
}

}  // namespace
}  // namespace berth

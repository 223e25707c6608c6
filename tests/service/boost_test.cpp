#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "base/error.h"
#include "service/placing/attempt.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

struct ShortlistTest : testing::Test, TestLedger {
  explicit ShortlistTest(std::string_view config_text = {}) : TestLedger(config_text) {
    for (int node = 0; node < 10; ++node) add_node(fleet, {.name = std::to_string(node), .vcpus = 8});
  }
  Shortlist draw(const Workload& workload, std::size_t rivals = 0) {
    return draw_shortlist(fleet, config.chain(), workload, 0, rivals).value();
  }
  // Empty on a conflict.
  std::string node_from(const Shortlist& shortlist, const Workload& workload) {
    const auto decision = claim_from(shortlist, transaction, config.chain(), workload);
    return decision ? decision->options.front().node : "";
  }
};

TEST_F(ShortlistTest, ABurstOnOneSnapshotSpreadsAndThenConflicts) {
  const Workload workload = test_workload();
  const Shortlist stale = draw(workload, 2);
  for (const auto* node : {"0", "1", "2", "3", "4", ""}) EXPECT_EQ(node_from(stale, workload), node);
  EXPECT_EQ(fleet.consumers().size(), 5U);
}

TEST_F(ShortlistTest, AntiAffinityIsCheckedOnTheTip) {
  const Workload workload = test_workload({.constraints = {.group = Group{"g", Policy::kAntiAffinity}}});
  const Shortlist stale = draw(workload, 20);
  std::set<std::string> nodes;
  for (int count = 0; count < 10; ++count) nodes.insert(node_from(stale, workload));
  EXPECT_EQ(nodes.size(), 10U);
  EXPECT_FALSE(nodes.contains(""));
  EXPECT_EQ(node_from(stale, workload), "");
}

TEST_F(ShortlistTest, ANameOrGroupTakenMeanwhileIsRespected) {
  const Workload workload = test_workload({.name = "w", .constraints = {.group = Group{"g", Policy::kAffinity}}});
  const Shortlist stale = draw(workload);
  EXPECT_EQ(node_from(stale, workload), "0");
  EXPECT_TRUE(claim_from(stale, transaction, config.chain(), workload)->repeated);
  EXPECT_THROW(node_from(stale, test_workload({.name = "w", .vcpus = 2})), Error);
  EXPECT_THROW(node_from(stale, test_workload({.constraints = {.group = Group{"g", Policy::kAntiAffinity}}})), Error);
}

TEST_F(ShortlistTest, ARemovedNodeIsAConflict) {
  const Shortlist stale = draw(test_workload());
  transaction.drop_provider(test_uuid("0"));
  EXPECT_EQ(node_from(stale, test_workload()), "");
}

struct WayChooserTest : ShortlistTest {
  WayChooserTest() : ShortlistTest("[scheduler]\nconcurrency = boost\nboost_exploration = 0") {}
  Decision place(WayChooser& way_chooser, const Fleet& snapshot, std::int64_t vcpus = 1) {
    Attempt attempt(way_chooser, config, snapshot, config.chain(), test_workload({.vcpus = vcpus}), 0);
    Decision decision = attempt.decide(transaction);
    attempt.finish();
    return decision;
  }
  Metrics metrics;
};

TEST_F(WayChooserTest, RefusesOnlyWhatTheTipCannotHold) {
  WayChooser way_chooser(metrics, Concurrency::kOptimistic);
  const Fleet empty = fleet;
  for (int count = 0; count < 10; ++count) EXPECT_FALSE(place(way_chooser, empty, 8).is_refusal());
  EXPECT_NE(metrics.render().find("berth_scheduler_conflicts_total 9\n"), std::string::npos);
  EXPECT_TRUE(place(way_chooser, empty, 8).is_refusal());
  const Fleet full = fleet;
  add_node(fleet, {.name = "new"});
  EXPECT_EQ(place(way_chooser, full, 8).options.at(0).node, "new");
}

WayModels models_preferring(Way way, double r_squared) {
  const auto constant = [&](float value) {
    return WayModel{BoostedTrees::train(JobFeatures{}, std::array{value}, {.rounds = 1}), r_squared, r_squared};
  };
  WayModels models;
  models[way] = constant(1);
  models[other_way(way)] = constant(2);
  return models;
}

TEST_F(WayChooserTest, AFailedOrUnfitSelectorLeavesTheWayInForce) {
  std::optional<WayModels> next;
  WayChooser way_chooser(metrics, Concurrency::kBoost, [&](const auto& /*history*/) {
    if (!next) invalid("out of memory");
    return next;
  });
  const auto way_after = [&](std::optional<WayModels> models) {
    next = std::move(models);
    way_chooser.train(WayChooser::Kind::kSingle);
    EXPECT_FALSE(place(way_chooser, fleet).is_refusal());
    return way_chooser.way_in_force(WayChooser::Kind::kSingle);
  };
  EXPECT_EQ(way_after(models_preferring(Way::kOptimistic, 0.9)), Way::kOptimistic);
  EXPECT_EQ(way_after(std::nullopt), Way::kOptimistic);
  EXPECT_NE(metrics.render().find("berth_boost_trainings_total{result=\"failed\"} 1\n"), std::string::npos);
  EXPECT_EQ(way_after(models_preferring(Way::kPessimistic, 0.1)), Way::kOptimistic);
  EXPECT_EQ(way_after(models_preferring(Way::kPessimistic, NAN)), Way::kOptimistic);
  EXPECT_EQ(way_after(models_preferring(Way::kPessimistic, 0.9)), Way::kPessimistic);
}

TEST_F(WayChooserTest, BatchesAreChosenForApartAndPayForTheSinglesThatTheyHoldUp) {
  using Kind = WayChooser::Kind;
  PerWay<WayHistory> seen;
  WayChooser way_chooser(metrics, Concurrency::kBoost, [&](const auto& history) {
    seen = history;
    return models_preferring(Way::kPessimistic, 1);
  });
  WayChooser::Passage batch(way_chooser, config, Kind::kBatch, {100});
  const WayChooser::Passage single(way_chooser, config, Kind::kSingle, {10});
  EXPECT_EQ(std::pair(batch.way(), single.way()), std::pair(Way::kOptimistic, Way::kPessimistic));
  batch.note_writing(2000);
  batch.finish();
  way_chooser.train(Kind::kBatch);
  EXPECT_NEAR(seen[Way::kOptimistic][0].at(0).log_seconds, std::log(1000), 0.01);
  EXPECT_EQ(WayChooser::Passage(way_chooser, config, Kind::kBatch, {100}).way(), Way::kPessimistic);
}

TEST(Selector, TriesAMuchSlowerWaySeldom) {
  Selector selector;
  double now = 0;
  const auto optimistic_of_10000 = [&] {
    int count = 0;
    for (int job = 0; job < 10'000; ++job) {
      count += selector.arrive(++now, {1}, {.exploration = 0.1, .hurries = true}).way == Way::kOptimistic ? 1 : 0;
      selector.abandon();
    }
    return count;
  };
  EXPECT_NEAR(optimistic_of_10000(), 5000, 200);
  selector.adopt(models_preferring(Way::kPessimistic, 1));
  EXPECT_NEAR(optimistic_of_10000(), 1000 * std::exp(-2), 40);
}

TEST(ParallelRankings, LeaveTheWriterACore) {
  EXPECT_EQ(parallel_rankings(2, 2), 1U);
  EXPECT_EQ(parallel_rankings(64, 8), 7U);
  EXPECT_EQ(parallel_rankings(4, 16), 4U);
  EXPECT_EQ(parallel_rankings(4, 1), 1U);
  EXPECT_EQ(parallel_rankings(4, 0), 1U);  // The count of cores is unknown.
}

TEST(Selector, LearnsWhichWaySuitsAJobFromBoundedHistory) {
  Selector selector;
  for (int job = 0; job < 2000; ++job) {
    const double size = 1 + (job % 2);
    const auto ticket = selector.arrive(100.0 * job, {size}, {.exploration = 0.2});
    selector.finish(ticket, ticket.arrived + ((ticket.way == Way::kOptimistic) == (size == 1) ? 1 : 5), {});
  }
  EXPECT_EQ(selector.history()[Way::kPessimistic][0].size(), 400U);
  selector.adopt(train_way_models(selector.history()));
  EXPECT_GT(selector.models().value()[Way::kOptimistic].r_squared, 0.95);
  for (const double size : {1, 2, 1}) {
    EXPECT_EQ(selector.arrive(1e6, {size}, {}).way, size == 1 ? Way::kOptimistic : Way::kPessimistic);
    selector.abandon();
  }
}

TEST(Selector, TrustsTheModelOfAWayWhoseTimeIsSteady) {
  Selector selector;
  for (int job = 0; job < 400; ++job) {
    const double size = 1 + (job % 2);
    const auto ticket = selector.arrive(100.0 * job, {size}, {.exploration = 0.5});
    selector.finish(ticket, ticket.arrived + (ticket.way == Way::kPessimistic ? 3 : size * size * size), {});
  }
  selector.adopt(train_way_models(selector.history()));
  EXPECT_LT(selector.models().value()[Way::kPessimistic].r_squared, Selector::kLeastFit);
  for (const double size : {1, 2}) {
    EXPECT_EQ(selector.arrive(1e6, {size}, {}).way, size == 1 ? Way::kOptimistic : Way::kPessimistic);
    selector.abandon();
  }
}

TEST(Selector, GoesByTheMeansWhenNoFeatureExplainsTheTimes) {
  const auto way_after = [](double optimistic_factor) {
    Selector selector;
    std::mt19937_64 random(1);
    for (int job = 0; job < 800; ++job) {
      const auto ticket = selector.arrive(100.0 * job, {1}, {.exploration = 0.5});
      const double seconds = std::lognormal_distribution(0.0, 0.5)(random);
      selector.finish(ticket, ticket.arrived + (seconds * (ticket.way == Way::kOptimistic ? optimistic_factor : 1)),
                      {});
    }
    selector.adopt(train_way_models(selector.history()));
    EXPECT_LT(selector.models().value()[Way::kOptimistic].joint_r_squared, Selector::kLeastFit);
    return selector.arrive(1e6, {1}, {}).way;
  };
  EXPECT_EQ(way_after(0.8), Way::kOptimistic);
  EXPECT_EQ(way_after(1.2), Way::kPessimistic);
}

TEST(Selector, OnATimerKeepsItsChoiceForThePeriod) {
  Selector selector;
  EXPECT_EQ(selector.arrive(0, {1}, {.period_seconds = 30}).way, Way::kPessimistic);
  selector.adopt(models_preferring(Way::kOptimistic, 1));
  EXPECT_EQ(selector.arrive(29, {1}, {.period_seconds = 30}).way, Way::kPessimistic);
  EXPECT_EQ(selector.arrive(30, {1}, {.period_seconds = 30}).way, Way::kOptimistic);
}

}  // namespace
}  // namespace berth

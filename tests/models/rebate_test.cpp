#include "models/slowdown/rebate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

namespace berth {
namespace {

// Both workloads suffer their sensitivity times the other's pressure.
float rebate_contention(std::size_t a, std::size_t b) {
  const auto sensitivity = [](std::size_t kind) { return 0.1F + 0.3F * static_cast<float>(kind % 4); };
  const auto pressure = [](std::size_t kind) { return 0.1F + 0.4F * static_cast<float>(kind / 4 % 3); };
  return sensitivity(a) * pressure(b) + sensitivity(b) * pressure(a);
}

// The summed pair cost after placing `workloads` of twelve classes, one at a time, on forty nodes.
float rebate_replay(std::size_t slots, std::size_t workloads, unsigned seed, bool with_rebate) {
  std::mt19937 random(seed);
  std::vector<std::vector<std::size_t>> nodes(40);
  std::vector<float> running(12);
  float total = 0;
  for (std::size_t placed = 0; placed < workloads; ++placed) {
    const std::size_t kind = random() % running.size();
    const float fill = with_rebate ? static_cast<float>(placed) / static_cast<float>(nodes.size() * slots) : 0;
    const auto rebate = rebate_per_resident(rebate_contention, running, kind, fill);
    auto& best = *std::ranges::min_element(nodes, {}, [&](const auto& node) {
      float score = node.size() < slots ? 0 : std::numeric_limits<float>::infinity();
      for (const std::size_t resident : node) score += rebate_contention(kind, resident) - rebate[resident];
      return std::pair(score, node.size());
    });
    for (const std::size_t resident : best) total += rebate_contention(kind, resident);
    best.push_back(kind);
    ++running[kind];
  }
  return total;
}

TEST(Rebate, BeatsGreedOnBusyFleetsAndMatchesItOnQuietOnes) {
  const struct {
    std::size_t slots;
    std::size_t workloads;
    float most_of_greed;
  } cases[] = {{2, 80, 0.95F}, {4, 160, 0.97F}, {2, 60, 1.0F}, {4, 120, 1.0F}, {4, 80, 1.02F}, {8, 80, 1.02F}};
  for (const auto& c : cases) {
    SCOPED_TRACE(testing::Message() << c.workloads << " workloads, " << c.slots << " slots a node");
    float greed = 0;
    float rebated = 0;
    for (unsigned seed = 0; seed < 20; ++seed) {
      greed += rebate_replay(c.slots, c.workloads, seed, false);
      rebated += rebate_replay(c.slots, c.workloads, seed, true);
    }
    EXPECT_LT(rebated, c.most_of_greed * greed);
  }
}

TEST(Rebate, LeavesTinyAndEmptyFleetsToPlainGreed) {
  const std::vector<float> none(3);
  EXPECT_EQ(rebate_per_resident(rebate_contention, std::vector<float>{1, 1, 0}, 2, 0.9F), none);
  EXPECT_EQ(rebate_per_resident(rebate_contention, std::vector<float>{9, 9, 9}, 2, 0), none);
  EXPECT_TRUE(rebate_per_resident(rebate_contention, {}, 0, 0.5F).empty());
}

TEST(Rebate, GivesBackTheSameShareOfCostsThatMerelyAddUp) {
  const auto additive = [](std::size_t a, std::size_t b) { return static_cast<float>(a + b); };
  for (const std::size_t classes : {1, 4, 100}) {
    // The share is 0.75 x fill 0.5 x trust (1 - 4 / 16) = 0.28125.
    std::vector<float> running(classes);
    running.front() += 8;
    running.back() += 8;
    const auto rebate = rebate_per_resident(additive, running, classes / 2, 0.5F);
    ASSERT_EQ(rebate.size(), classes);
    for (std::size_t s = 0; s < classes; ++s) EXPECT_NEAR(rebate[s], 0.28125F * additive(classes / 2, s), 1e-3);
  }
}

TEST(Rebate, SavesAResidentForItsGoodPartners) {
  // Classes 0 and 1 cost the same on average, but 0 is harmless beside 2.
  const float cost[4][4] = {{1, 1, 0, 2}, {1, 1, 1, 1}, {0, 1, 2, 1}, {2, 1, 1, 0.9F}};
  const auto rebate =
      rebate_per_resident([&](std::size_t a, std::size_t b) { return cost[a][b]; }, std::vector<float>(4, 10), 1, 0.9F);
  EXPECT_LT(rebate[0], rebate[1] - 0.1F);
}

TEST(Rebate, ScalesWithTheCosts) {
  const std::vector<float> running{5, 0, 9, 2, 0, 7, 1, 30};
  const auto plain = rebate_per_resident(rebate_contention, running, 3, 0.8F);
  const auto scaled =
      rebate_per_resident([](std::size_t a, std::size_t b) { return 100 * rebate_contention(a, b); }, running, 3, 0.8F);
  for (std::size_t s = 0; s < running.size(); ++s) EXPECT_NEAR(scaled[s], 100 * plain[s], 1e-2);
}

TEST(Rebate, PricesRareClassesLikeTheirFrequentTwinsInLinearTime) {
  std::vector<float> running(600);
  std::fill_n(running.begin(), kRebateMixClasses, 10.0F);
  std::size_t calls = 0;
  const auto counted = [&](std::size_t a, std::size_t b) {
    ++calls;
    return rebate_contention(a, b);
  };
  const auto rebate = rebate_per_resident(counted, running, 599, 1);
  EXPECT_LE(calls, kRebateMixClasses * running.size());
  for (std::size_t s = 12; s < running.size(); ++s) EXPECT_NEAR(rebate[s], rebate[s % 12], 0.02);
}

TEST(Rebate, StaysFiniteWithOutliersAndLopsidedMixes) {
  for (const float outlier : {-2.0F, 0.0F, 1e6F}) {
    const auto cost = [&](std::size_t a, std::size_t b) { return a + b == 3 ? outlier : 0.0F; };
    for (const float entry : rebate_per_resident(cost, std::vector<float>{1e6F, 0, 0, 0}, 1, 1)) {
      EXPECT_TRUE(std::isfinite(entry)) << outlier;
    }
  }
}

}  // namespace
}  // namespace berth

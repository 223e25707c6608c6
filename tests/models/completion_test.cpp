#include "models/matrix/completion.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "base/error.h"

namespace berth {
namespace {

constexpr float kCompletionGap = std::numeric_limits<float>::quiet_NaN();

struct CompletionTrial {
  std::vector<float> truth;
  std::vector<float> measured;
};

// Classes contend for two resources, with 2% noise. About `share` of the cells are measured.
CompletionTrial completion_trial(std::size_t classes, float share) {
  std::mt19937 random(7);
  const auto uniform = [&] { return static_cast<float>(random() % 1000) / 1000; };
  std::vector<float> traits(4 * classes);
  std::ranges::generate(traits, uniform);
  CompletionTrial trial;
  for (std::size_t a = 0; a < classes; ++a) {
    for (std::size_t b = 0; b < classes; ++b) {
      const float excess = traits[4 * a] * traits[4 * b + 1] + traits[4 * a + 2] * traits[4 * b + 3];
      trial.truth.push_back((1 + excess) * (0.98F + 0.04F * uniform()));
      trial.measured.push_back(uniform() < share ? trial.truth.back() : kCompletionGap);
    }
  }
  return trial;
}

// The absolute error on unmeasured cells, as a share of the error of guessing the mean.
double completion_error_share(const CompletionTrial& trial, const Completion& result) {
  double mean = 0;
  for (const float cell : trial.truth) mean += cell / static_cast<double>(trial.truth.size());
  double error = 0;
  double naive = 0;
  for (std::size_t i = 0; i < trial.truth.size(); ++i) {
    if (!std::isnan(trial.measured[i])) continue;
    error += std::abs(result.slowdown[i] - trial.truth[i]);
    naive += std::abs(mean - trial.truth[i]);
  }
  return error / naive;
}

TEST(Completion, RecoversStructureBetterWithMoreCells) {
  const struct {
    std::size_t classes;
    float share;
    double most_error;
  } cases[] = {{24, 0.2F, 0.55}, {24, 0.5F, 0.15}, {24, 0.8F, 0.12}, {200, 0.1F, 0.15}};
  for (const auto& c : cases) {
    const auto trial = completion_trial(c.classes, c.share);
    EXPECT_LT(completion_error_share(trial, complete_matrix(c.classes, trial.measured)), c.most_error) << c.share;
  }
}

TEST(Completion, KeepsMeasuredCellsAndRepeatsItself) {
  const auto trial = completion_trial(8, 0.5F);
  const auto result = complete_matrix(8, trial.measured);
  for (std::size_t i = 0; i < trial.measured.size(); ++i) {
    const bool given = !std::isnan(trial.measured[i]);
    EXPECT_EQ(result.slowdown[i] == trial.measured[i], given);
    EXPECT_EQ(result.uncertainty[i] == 0, given);
  }
  EXPECT_EQ(complete_matrix(8, trial.measured).slowdown, result.slowdown);
  EXPECT_EQ(complete_matrix(8, trial.truth).slowdown, trial.truth);
}

TEST(Completion, UncertaintyCoversTheErrorAndGrowsForAnUnseenClass) {
  auto trial = completion_trial(20, 0.5F);
  std::fill_n(trial.measured.begin(), 20, kCompletionGap);
  const auto result = complete_matrix(20, trial.measured);
  double gaps = 0;
  double covered = 0;
  double uncertainty = 0;
  for (std::size_t i = 20; i < trial.truth.size(); ++i) {
    if (!std::isnan(trial.measured[i])) continue;
    ++gaps;
    if (std::abs(std::log(result.slowdown[i] / trial.truth[i])) < 2 * result.uncertainty[i]) ++covered;
    uncertainty += result.uncertainty[i];
  }
  EXPECT_GT(covered / gaps, 0.9);
  EXPECT_LT(uncertainty / gaps, 0.08);
  EXPECT_GT(result.uncertainty[5], 2 * uncertainty / gaps);
}

TEST(Completion, AnswersDegenerateMatricesWithinTheMeasuredRange) {
  const float gap = kCompletionGap;
  const struct {
    const char* name;
    std::size_t classes;
    std::vector<float> measured;
    float low;
    float high;
  } cases[] = {
      {"no classes", 0, {}, 1, 1},
      {"one class", 1, {gap}, 1, 1},
      {"nothing measured", 2, {gap, gap, gap, gap}, 1, 1},
      {"one cell", 2, {gap, 1.5F, gap, gap}, 1.5F, 1.5F},
      {"no interference", 2, {1, 1, gap, 1}, 1, 1},
      {"unusable cells", 2, {0, -1, std::numeric_limits<float>::infinity(), 2}, 2, 2},
      {"extremes", 2, {1e-30F, gap, gap, 1e30F}, 1e-30F, 1e30F},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const auto result = complete_matrix(c.classes, c.measured);
    ASSERT_EQ(result.slowdown.size(), c.measured.size());
    for (std::size_t i = 0; i < c.measured.size(); ++i) {
      EXPECT_GE(result.slowdown[i], c.low * 0.999F);
      EXPECT_LE(result.slowdown[i], c.high * 1.001F);
      EXPECT_TRUE(std::isfinite(result.uncertainty[i]));
    }
  }
}

TEST(Completion, RefusesCellsThatAreNotSquare) { EXPECT_THROW(complete_matrix(2, std::vector<float>(3)), Error); }

}  // namespace
}  // namespace berth

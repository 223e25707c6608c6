#include <gmock/gmock.h>

#include "models/qoe/lstm.h"
#include "models/qoe/scaling.h"
#include "models/qoe/selection.h"
#include "models/qoe/timeline.h"

namespace berth::qoe {
namespace {

using testing::ElementsAre;

// The target is the first input, so a network must remember it.
std::vector<LstmExample> recall_examples(std::size_t count, std::size_t length, std::mt19937& random) {
  std::uniform_real_distribution<float> draw(-1, 1);
  std::vector<LstmExample> examples(count);
  for (LstmExample& example : examples) {
    while (example.sequence.size() < length) example.sequence.push_back(draw(random));
    example.target = example.sequence.front();
  }
  return examples;
}

TEST(Lstm, GradientMatchesFiniteDifferences) {
  std::mt19937 random(3);
  Lstm network = Lstm::random({.inputs = 2, .layers = {3, 2}, .dense = 2}, random);
  for (float& weight : network.weights) weight *= 2;  // So that early layers' gradients stand clear of rounding.
  const auto batch = recall_examples(3, 6, random);
  const auto loss = [&](std::vector<float>& gradient) {
    std::mt19937 same_masks(5);
    return lstm_loss(network, batch, 0.25F, same_masks, gradient);
  };
  std::vector<float> gradient;
  std::vector<float> unused;
  loss(gradient);
  constexpr float kNudge = 0.005F;
  for (std::size_t at = 0; at < gradient.size(); ++at) {
    const float weight = network.weights[at];
    network.weights[at] = weight + kNudge;
    const float above = loss(unused);
    network.weights[at] = weight - kNudge;
    const float below = loss(unused);
    network.weights[at] = weight;
    EXPECT_NEAR(gradient[at], (above - below) / (2 * kNudge), 5e-5 + (0.005 * std::abs(gradient[at]))) << at;
  }
  const auto is_telling = [](float slope) { return std::abs(slope) > 5e-4; };
  EXPECT_GT(std::ranges::count_if(gradient, is_telling), std::ssize(gradient) / 2);
}

TEST(Lstm, PredictsWithTheNetworkThatItTrains) {
  std::mt19937 random(1);
  const Lstm network = Lstm::random({.inputs = 3}, random);
  const auto batch = recall_examples(1, 12, random);
  std::vector<float> gradient;
  const float error = network.predict(batch[0].sequence) - batch[0].target;
  EXPECT_NEAR(lstm_loss(network, batch, 0, random, gradient), error * error / 2, 1e-5);
}

TEST(Lstm, LearnsToRecallAnEarlierInput) {
  std::mt19937 random(2);
  const auto examples = recall_examples(8, 2, random);
  LstmTrainer trainer({.inputs = 1, .layers = {8}, .dense = 4}, examples.size(),
                      [&](std::size_t at) { return examples[at]; });
  std::vector<float> gradient;
  const float before = lstm_loss(trainer.network(), examples, 0, random, gradient);
  trainer.train(250);
  EXPECT_LT(lstm_loss(trainer.network(), examples, 0, random, gradient), before / 4);
}

TEST(QoeWindow, StartsAfterABreakInTimeAndFillsHoles) {
  const Series series{{"a"}, {0, 1, 2, 4, 60, 61, 62, 5}, {NAN, 2, NAN, 4, NAN, NAN, 7, 8}};
  const auto window = [&](std::size_t first, std::size_t last) {
    return cut_window(series, first, last, std::array{-1.0F}).values;
  };
  EXPECT_THAT(window(0, 0), ElementsAre(-1));
  EXPECT_THAT(window(0, 3), ElementsAre(2, 2, 2, 4));
  EXPECT_THAT(window(3, 3), ElementsAre(4));
  EXPECT_THAT(window(0, 6), ElementsAre(7, 7, 7));
  EXPECT_THAT(window(0, 7), ElementsAre(8));
  const Series long_one{{"a"}, std::vector<double>(50), std::vector<float>(50)};
  EXPECT_EQ(cut_window(long_one, 0, 49, std::array{0.0F}).rows(), kWindowRows);
}

TEST(QoeTimeline, TellsRunsFromRowsOutOfOrder) {
  EXPECT_THAT(find_runs(std::vector<double>{3, 2, 1}), ElementsAre(ElementsAre(2, 1, 0)));
  EXPECT_THAT(find_runs(std::vector<double>{0, 1, 6, 3, 4, 5, 2, 7}), ElementsAre(ElementsAre(0, 1, 6, 3, 4, 5, 2, 7)));
  EXPECT_THAT(find_runs(std::vector<double>{0, 1, 2, 3, 0, 1, 2, 3}),
              ElementsAre(ElementsAre(0, 1, 2, 3), ElementsAre(4, 5, 6, 7)));
}

TEST(Spearman, SharesRanksAmongTies) {
  using Values = std::vector<float>;
  EXPECT_DOUBLE_EQ(spearman(Values{1, 10, 1000}, Values{3, 2, 1}), -1);
  EXPECT_DOUBLE_EQ(spearman(Values{1, 1, 2}, Values{1, 2, 3}), std::sqrt(0.75));
  EXPECT_EQ(spearman(Values{1, 1, 1}, Values{1, 2, 3}), 0);
}

TEST(TargetScale, KeepsEveryOutputWithinTheRangeSeen) {
  for (const bool is_logarithmic : {false, true}) {
    const auto target = TargetScale::fit({1, 10, 100}, is_logarithmic);
    EXPECT_NEAR(target.restore(target.apply(10)), 10, 1e-3);
    EXPECT_NEAR(target.restore(INFINITY), 100, 1e-3);
    EXPECT_NEAR(target.restore(-1e30F), 1, 1e-3);
    EXPECT_TRUE(std::isfinite(target.restore(NAN)));
  }
}

}  // namespace
}  // namespace berth::qoe

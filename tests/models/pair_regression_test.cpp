#include "models/matrix/pair_regression.h"

#include <gtest/gtest.h>

namespace berth {
namespace {

PairRegression regression_guessing(double excess, bool measured = false) {
  return {3, [=](std::size_t /*row*/, std::size_t /*column*/) { return PairGuess{excess, measured}; }};
}

// All of the first row.
void add_samples(PairRegression& regression, std::size_t column, double slowdown, int times, double weight = 1,
                 double amount = 1) {
  while (times-- > 0) {
    regression.add_sample(0, slowdown, weight);
    regression.add_term(column, amount);
  }
}

TEST(PairRegression, KeepsItsGuessWithoutSamples) {
  PairRegression regression = regression_guessing(0.3);
  regression.fit();
  EXPECT_DOUBLE_EQ(regression.belief(1, 2).excess, 0.3);
  EXPECT_GT(regression.belief(1, 2).deviation, 0);
  EXPECT_EQ(regression.belief(1, 2).support, 0);
}

TEST(PairRegression, SharesAnExcessOutByAmount) {
  for (const double amount : {0.5, 1.0, 4.0}) {
    PairRegression regression = regression_guessing(0.3);
    add_samples(regression, 1, 2, 30, 1, amount);
    regression.fit();
    EXPECT_NEAR(regression.belief(0, 1).excess, 1 / amount, 0.02) << amount;
  }
}

TEST(PairRegression, GrowsSurerWithEachAgreeingSample) {
  double deviation = 1;
  for (const int times : {1, 4, 16, 64}) {
    PairRegression regression = regression_guessing(0.3);
    add_samples(regression, 1, 1.3, times);
    add_samples(regression, 1, 30, times / 4);
    regression.fit();
    EXPECT_LT(regression.belief(0, 1).deviation, deviation) << times;
    EXPECT_NEAR(regression.belief(0, 1).support, times, 0.1) << times;
    deviation = regression.belief(0, 1).deviation;
  }
}

TEST(PairRegression, SidesWithTheWeightRatherThanTheNumber) {
  PairRegression regression = regression_guessing(0.3);
  add_samples(regression, 1, 1.3, 30, 0.05);
  add_samples(regression, 1, 2, 10);
  regression.fit();
  EXPECT_NEAR(regression.belief(0, 1).excess, 1, 0.03);
}

TEST(PairRegression, ASensitiveClassIsExpectedToSufferElsewhereUnlessThatWasMeasured) {
  for (const bool measured : {false, true}) {
    PairRegression regression = regression_guessing(0.3, measured);
    for (const std::size_t column : {0, 1}) add_samples(regression, column, 1.9, 20);
    regression.fit();
    const double same_row = regression.belief(0, 2).excess;
    EXPECT_TRUE(measured ? same_row == 0.3 : same_row > regression.belief(1, 2).excess) << same_row;
  }
}

}  // namespace
}  // namespace berth

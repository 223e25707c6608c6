#include "models/matrix/learner.h"

#include <gtest/gtest.h>

namespace berth {
namespace {

void teach(Learner& learner, const char* sufferer, const std::vector<const char*>& beside, float slowdown,
           int times = 1) {
  Observation observation{Symbol(sufferer), {}, slowdown};
  for (const char* name : beside) observation.beside.push_back({Symbol(name)});
  while (times-- > 0) ASSERT_TRUE(learner.observe(observation));
}

MatrixCell learnt(const Learner& learner, const char* sufferer, const char* neighbour, StartingPoint start = {}) {
  const SlowdownMatrix matrix = learner.estimate(Symbol("default"), start);
  return matrix.cell(matrix.index_of(Symbol(sufferer)), matrix.index_of(Symbol(neighbour)));
}

TEST(Learner, TellsNeighboursApartThatAreNeverSeenAlone) {
  Learner learner;
  teach(learner, "a", {"b", "c"}, 1.6F, 20);
  teach(learner, "a", {"b", "d"}, 2.1F, 20);
  teach(learner, "a", {"c", "d", "d"}, 3.5F, 20);
  EXPECT_NEAR(learnt(learner, "a", "b").slowdown, 1.1, 0.03);
  EXPECT_NEAR(learnt(learner, "a", "c").slowdown, 1.5, 0.03);
  EXPECT_NEAR(learnt(learner, "a", "d").slowdown, 2.0, 0.03);
  EXPECT_LT(learnt(learner, "a", "d").uncertainty, learnt(learner, "b", "d").uncertainty);
}

TEST(Learner, IgnoresAnOutlierThatComesFirst) {
  for (const float wild : {0.01F, 5.0F, 50.0F, 1e6F}) {
    Learner learner;
    teach(learner, "a", {"b"}, wild);
    teach(learner, "a", {"b"}, 1.5F, 3);
    EXPECT_NEAR(learnt(learner, "a", "b").slowdown, 1.5, 0.1) << wild;
  }
}

TEST(Learner, BelievesALargeSlowdownThatRepeats) {
  Learner learner;
  teach(learner, "a", {"a"}, 1.05F, 50);
  teach(learner, "a", {"b"}, 20, 5);
  EXPECT_NEAR(learnt(learner, "a", "b").slowdown, 20, 1);
}

TEST(Learner, RelearnsAChangedPairAndKeepsARareOne) {
  Learner learner;
  teach(learner, "a", {"rare"}, 3, 5);
  teach(learner, "a", {"b"}, 1.2F, 10'000);
  teach(learner, "a", {"b"}, 2, 60);
  EXPECT_NEAR(learnt(learner, "a", "b").slowdown, 2, 0.05);
  EXPECT_NEAR(learnt(learner, "a", "rare").slowdown, 3, 0.1);
  EXPECT_LT(learner.size(), 5000U);
}

TEST(Learner, CountsANeighbourByItsSize) {
  const SlowdownMatrix start(Symbol("default"), {Symbol("a")}, {{1.2F}}, 4);
  Learner learner;
  for (int i = 0; i < 20; ++i) learner.observe({Symbol("a"), {{Symbol("a"), 1, 8}}, 2});
  EXPECT_NEAR(learnt(learner, "a", "a", {&start}).slowdown, 1.5, 0.02);
}

TEST(Learner, RefusesWhatItCannotUse) {
  Learner learner;
  EXPECT_FALSE(learner.observe({Symbol("a"), {}, 2}));
  EXPECT_FALSE(learner.observe({Symbol("a"), {{Symbol("b")}, {Symbol()}}, 2}));
  EXPECT_FALSE(learner.observe({Symbol("a"), {{Symbol("b")}}, 0}));
  EXPECT_EQ(learner.size(), 0U);
}

}  // namespace
}  // namespace berth

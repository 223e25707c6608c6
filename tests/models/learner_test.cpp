#include "models/matrix/learner.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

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

TEST(Learner, RefusesClassesBeyondItsLimits) {
  Learner learner;
  Observation crowded{Symbol("a"), {}, 2};
  for (std::size_t at = 0; at <= Learner::kMostNeighbourClasses; ++at)
    crowded.beside.push_back({Symbol(std::to_string(at))});
  EXPECT_FALSE(learner.observe(crowded));
  crowded.beside.pop_back();
  EXPECT_TRUE(learner.observe(crowded));

  // With `a`, these fill it.
  for (std::size_t at = 0; at + 1 < Learner::kMostClasses; at += 32) {
    Observation filling{Symbol("a"), {}, 2};
    for (std::size_t name = at; name < std::min(at + 32, Learner::kMostClasses - 1); ++name)
      filling.beside.push_back({Symbol(std::to_string(name))});
    ASSERT_TRUE(learner.observe(filling));
  }
  EXPECT_FALSE(learner.observe({Symbol("a"), {{Symbol("one more")}}, 2}));
  EXPECT_TRUE(learner.observe({Symbol("0"), {{Symbol("a")}}, 2}));
}

TEST(Learner, OverrulesAnUploadOnlyOnEnoughEvidenceOfARealGap) {
  using enum CellSource;
  const SlowdownMatrix upload(Symbol("default"), {Symbol("a")}, {{1.2F, 0, kMeasured}}, 0);
  const struct {
    const char* name;
    float seen;
    int times;
    bool borrowed;
    CellSource source;
    float slowdown;
  } cases[] = {
      {"too few", 2, 4, false, kMeasured, 1.2F},         {"enough", 2, 8, false, kLearned, 2},
      {"within 5%", 1.25F, 200, false, kMeasured, 1.2F}, {"beyond 5%", 1.3F, 200, false, kLearned, 1.3F},
      {"lower", 1.05F, 200, false, kLearned, 1.05F},     {"another type's needs little", 2, 4, true, kLearned, 2},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Learner learner;
    teach(learner, "a", {"a"}, c.seen, c.times);
    const MatrixCell cell = learnt(learner, "a", "a", {&upload, c.borrowed});
    EXPECT_EQ(cell.source, c.source);
    EXPECT_NEAR(cell.slowdown, c.slowdown, c.source == kMeasured ? 0 : 0.04 * c.slowdown);
  }
}

TEST(Learner, ListsTheStartingClassesFirstAndMarksWhatItOnlyInfers) {
  const SlowdownMatrix start(Symbol("default"), {Symbol("z")}, {{1.2F}}, 4);
  Learner learner;
  teach(learner, "b", {"a"}, 1.5F);
  const SlowdownMatrix matrix = learner.estimate(Symbol("arm"), {&start});
  EXPECT_EQ(matrix.classes(), (std::vector{Symbol("z"), Symbol("a"), Symbol("b")}));
  EXPECT_EQ(matrix.node_type(), Symbol("arm"));
  EXPECT_EQ(matrix.neighbour_vcpus(), 4);
  EXPECT_EQ(matrix.cell(2, 1).source, CellSource::kLearned);
  EXPECT_EQ(matrix.cell(1, 2).source, CellSource::kEstimated);
}

// Three classes, named by their index, whose excesses add up.
struct HiddenMatrix {
  explicit HiddenMatrix(unsigned seed) : random(seed) {
    for (auto& row : excess) {
      for (float& cell : row) cell = static_cast<float>(5 + (random() % 60)) / 100;
    }
  }

  // Within 2%. A class may be listed twice, and a neighbour of `unit_vcpus` counts once.
  Observation observation(float unit_vcpus) {
    const std::size_t row = random() % 3;
    Observation seen{Symbol(std::to_string(row))};
    for (auto left = 1 + (random() % 3); left > 0; --left) {
      const std::size_t column = random() % 3;
      const auto count = static_cast<float>(1 + (random() % 2));
      const float vcpus = count * static_cast<float>(1 + (random() % 4));
      seen.beside.push_back({Symbol(std::to_string(column)), count, vcpus});
      seen.slowdown += excess[row][column] * (unit_vcpus > 0 ? vcpus / unit_vcpus : count);
    }
    seen.slowdown *= 0.98F + (static_cast<float>(random() % 41) / 1000);
    return seen;
  }

  std::mt19937 random;
  std::array<std::array<float, 3>, 3> excess{};
};

TEST(Learner, FindsAHiddenMatrixThroughNoiseAndOutliers) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    HiddenMatrix hidden(seed);
    const SlowdownMatrix start(Symbol("default"), {Symbol("0")}, {{1.3F}}, seed % 2 == 0 ? 0 : 2);
    Learner learner;
    for (int count = 0; count < 200; ++count) {
      Observation seen = hidden.observation(start.neighbour_vcpus());
      if (count % 20 == 0) seen.slowdown *= 10;
      ASSERT_TRUE(learner.observe(seen));
    }
    const SlowdownMatrix matrix = learner.estimate(Symbol("default"), {&start});
    for (std::size_t row = 0; row < 3; ++row) {
      for (std::size_t column = 0; column < 3; ++column)
        EXPECT_NEAR(matrix.cell(row, column).slowdown, 1 + hidden.excess[row][column], 0.02) << row << column;
    }
  }
}

TEST(Learner, WhatItRemembersTeachesAnotherTheSame) {
  HiddenMatrix hidden(1);
  Learner first;
  for (int count = 0; count < 100; ++count) first.observe(hidden.observation(0));
  Learner second;
  for (const Observation& seen : first.remembered()) second.observe(seen);
  const SlowdownMatrix expected = first.estimate(Symbol("default"));
  const SlowdownMatrix actual = second.estimate(Symbol("default"));
  ASSERT_EQ(actual.classes(), expected.classes());
  for (std::size_t at = 0; at < 9; ++at) EXPECT_EQ(actual.cell(at / 3, at % 3), expected.cell(at / 3, at % 3)) << at;
}

TEST(Learner, GivesFinitePositiveCellsWhateverItIsTold) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    HiddenMatrix hidden(seed);
    Learner learner;
    for (unsigned count = 0; count <= seed; ++count) {
      Observation seen = hidden.observation(0);
      seen.slowdown = std::pow(10.0F, static_cast<float>(hidden.random() % 13) - 6);
      ASSERT_TRUE(learner.observe(seen));
    }
    const SlowdownMatrix matrix = learner.estimate(Symbol("default"));
    for (std::size_t at = 0; at < matrix.size() * matrix.size(); ++at) {
      const MatrixCell& cell = matrix.cell(at / matrix.size(), at % matrix.size());
      EXPECT_TRUE(cell.slowdown > 0 && cell.slowdown <= 1e6F) << cell.slowdown;
      EXPECT_TRUE(std::isfinite(cell.uncertainty) && cell.uncertainty >= 0) << cell.uncertainty;
    }
  }
}

}  // namespace
}  // namespace berth

#include "service/matrix/matrix_learner.h"

#include <gtest/gtest.h>

#include <random>

#include "base/log.h"
#include "service/matrix/records.h"
#include "tests/support/fleets.h"
#include "tests/support/memory_store.h"

namespace berth {
namespace {

Fleet fleet_with_an_upload() {
  Fleet fleet;
  add_matrix(fleet, {.classes = {"a", "b"}, .slowdown = {{1.1F, 1.2F}, {1.3F, 1.4F}}, .neighbour_vcpus = 2});
  return fleet;
}

void see_a_beside_b(MatrixLearner& learner, float slowdown, int times) {
  while (times-- > 0) ASSERT_TRUE(learner.observe({Symbol("a"), {{Symbol("b")}}, slowdown}));
}

const MatrixCell& a_beside_b(const Fleet& fleet, const Symbol& node_type = kDefaultNodeType) {
  return fleet.matrix_for(node_type)->cell(0, 1);
}

void expect_same_matrix(const SlowdownMatrix& actual, const SlowdownMatrix& expected) {
  ASSERT_EQ(actual.classes(), expected.classes());
  for (std::size_t row = 0; row < actual.size(); ++row) {
    for (std::size_t column = 0; column < actual.size(); ++column) {
      EXPECT_NEAR(actual.cell(row, column).slowdown, expected.cell(row, column).slowdown, 1e-5);
      EXPECT_EQ(actual.cell(row, column).source, expected.cell(row, column).source);
    }
  }
}

class MatrixLearnerTest : public testing::Test {
 protected:
  MatrixLearnerTest() { set_log_level(LogLevel::kError); }

  [[nodiscard]] std::size_t observations_stored() const {
    Learner reader;
    return replay_observations(database_.stored(), kDefaultNodeType, reader);
  }

  MemoryDatabase database_{fleet_with_an_upload()};
  Metrics metrics_;
  Writer writer_{database_.open(), 10, metrics_};
  MatrixLearner learner_{*writer_.snapshot(), kDefaultNodeType};
};

TEST_F(MatrixLearnerTest, OverrulesTheUploadInForceButNotInTheStore) {
  see_a_beside_b(learner_, 2, 20);
  ASSERT_TRUE(learner_.publish(writer_));
  EXPECT_NEAR(a_beside_b(*writer_.snapshot()).slowdown, 2, 0.03);
  EXPECT_EQ(overruled_cells(*writer_.snapshot(), kDefaultNodeType), R"([{"class":"a","beside":"b","uploaded":1.2}])");
  EXPECT_EQ(a_beside_b(database_.stored()).slowdown, 1.2F);

  see_a_beside_b(learner_, 1.2F, 150);
  ASSERT_TRUE(learner_.publish(writer_));
  EXPECT_EQ(a_beside_b(*writer_.snapshot()).source, CellSource::kMeasured);
  EXPECT_EQ(overruled_cells(*writer_.snapshot(), kDefaultNodeType), "[]");
}

TEST_F(MatrixLearnerTest, StoresEachObservationOnceAndNothingWithoutNews) {
  for (std::size_t round = 1; round <= 3; ++round) {
    see_a_beside_b(learner_, 2, 2);
    EXPECT_FALSE(learner_.observe({Symbol("a"), {}, 2}));
    ASSERT_TRUE(learner_.publish(writer_));
    EXPECT_EQ(observations_stored(), 2 * round);
  }
  const Snapshot before = writer_.snapshot();
  ASSERT_TRUE(learner_.publish(writer_));
  EXPECT_EQ(writer_.snapshot(), before);
}

TEST_F(MatrixLearnerTest, WhatIsInForceCanAlwaysBeLearntAgainFromTheStore) {
  std::mt19937 random(1);
  const auto classes = test_symbols({"a", "b", "new"});
  for (int round = 0; round < 6; ++round) {
    SCOPED_TRACE(round);
    for (int count = 0; count < 10; ++count) {
      const auto number = static_cast<float>(1 + (random() % 2));
      const auto vcpus = static_cast<float>(random() % 5);
      const float slowdown = 1 + (static_cast<float>(random() % 100) / 50);
      ASSERT_TRUE(learner_.observe({classes[random() % 3], {{classes[random() % 3], number, vcpus}}, slowdown}));
    }
    ASSERT_TRUE(learner_.publish(writer_));
    Fleet restarted = database_.stored();
    apply_learning(restarted);
    expect_same_matrix(*restarted.matrix_for(kDefaultNodeType), *writer_.snapshot()->matrix_for(kDefaultNodeType));
  }
}

TEST_F(MatrixLearnerTest, GoesOnAfterARestart) {
  see_a_beside_b(learner_, 2, 20);
  ASSERT_TRUE(learner_.publish(writer_));
  Writer restarted(database_.open(), 10, metrics_);
  ASSERT_TRUE(MatrixLearner(*restarted.snapshot(), kDefaultNodeType).publish(restarted));
  EXPECT_NEAR(a_beside_b(*restarted.snapshot()).slowdown, 2, 0.03);
  EXPECT_EQ(observations_stored(), 20U);
}

TEST_F(MatrixLearnerTest, LearnsFromWhatAnotherReplicaLogged) {
  const std::vector theirs(20, Observation{Symbol("a"), {{Symbol("b")}}, 2});
  writer_.run([&](Transaction& tx) { append_observations(tx, kDefaultNodeType, Cow(encode_observations(theirs))); });
  ASSERT_TRUE(learner_.publish(writer_));
  EXPECT_NEAR(a_beside_b(*writer_.snapshot()).slowdown, 2, 0.03);
  EXPECT_EQ(observations_stored(), 20U);
}

TEST_F(MatrixLearnerTest, AResetVoidsWhatWasSeenBeforeIt) {
  see_a_beside_b(learner_, 2, 20);
  writer_.run([](Transaction& tx) { reset_learning(tx, kDefaultNodeType); });
  EXPECT_FALSE(learner_.is_current(*writer_.snapshot()));
  EXPECT_FALSE(learner_.publish(writer_));
  EXPECT_EQ(a_beside_b(*writer_.snapshot()).slowdown, 1.2F);
  EXPECT_EQ(observations_stored(), 0U);
}

TEST_F(MatrixLearnerTest, ATypeWithNoUploadFollowsTheDefaultWhereItHasSeenNothing) {
  const Symbol type("arm");
  MatrixLearner borrower(*writer_.snapshot(), type);
  ASSERT_TRUE(borrower.observe({Symbol("b"), {{Symbol("a")}}, 1.3F}));
  ASSERT_TRUE(borrower.publish(writer_));
  EXPECT_NEAR(a_beside_b(*writer_.snapshot(), type).slowdown, 1.2, 0.03);

  see_a_beside_b(learner_, 2, 20);
  ASSERT_TRUE(learner_.publish(writer_));
  ASSERT_TRUE(borrower.publish(writer_));
  EXPECT_NEAR(a_beside_b(*writer_.snapshot(), type).slowdown, 2, 0.05);
  Fleet restarted = database_.stored();
  apply_learning(restarted);
  expect_same_matrix(*restarted.matrix_for(type), *writer_.snapshot()->matrix_for(type));
}

}  // namespace
}  // namespace berth

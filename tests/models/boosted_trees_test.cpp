#include <gtest/gtest.h>

#include <cmath>

#include "base/error.h"
#include "models/ml/boosted_trees.h"

namespace berth {
namespace {

std::string trees_as_json(const BoostedTrees& trees) {
  JsonWriter out;
  trees.write(out);
  return std::move(out).take();
}

TEST(BoostedTrees, LearnAStepAndWhatAMissingValueMeans) {
  std::vector<float> rows;
  std::vector<float> targets;
  for (int at = 0; at < 120; ++at) {
    const float value = at % 3 == 0 ? NAN : static_cast<float>(at % 10);
    rows.insert(rows.end(), {static_cast<float>(at % 7), value});
    targets.push_back(std::isnan(value) ? 9.0F : (value < 5 ? 1.0F : 4.0F));
  }
  const BoostingOptions options{.rounds = 25, .learning_rate = 0.4, .least_leaf_rows = 2, .column_share = 1};
  const std::string saved = trees_as_json(BoostedTrees::train(rows, targets, options));
  const BoostedTrees trees(Json::parse(saved), 2);
  EXPECT_NEAR(trees.predict(std::array{3.0F, 4.0F}), 1, 0.1);
  EXPECT_NEAR(trees.predict(std::array{3.0F, 5.0F}), 4, 0.1);
  EXPECT_NEAR(trees.predict(std::array{3.0F, NAN}), 9, 0.1);
  EXPECT_EQ(trees_as_json(BoostedTrees::train(rows, targets, options)), saved);
  EXPECT_THROW(BoostedTrees::train({}, {}), Error);
}

TEST(BoostedTrees, RefuseATreeThatCannotBeWalked) {
  const auto stump = [](int feature, int left, int right) {
    return BoostedTrees(Json::parse(fmt::format(R"({{"base": 1, "trees": [{{"split_conditions": [5, 10, 20],
        "split_indices": [{}, 0, 0], "left_children": [1, {}, 0], "right_children": [{}, 2, 0],
        "default_left": [0, 0, 0]}}]}})",
                                                feature, left, right)),
                        1);
  };
  EXPECT_EQ(stump(0, 0, 2).predict(std::array{4.0F}), 11);
  EXPECT_THROW(stump(1, 0, 2), Error);
  EXPECT_THROW(stump(0, 1, 2), Error);
  EXPECT_THROW(stump(0, 0, 3), Error);
  EXPECT_THROW(stump(0, 0, 0), Error);
}

}  // namespace
}  // namespace berth

// Boosted regression trees. XGBoost grows them; they are kept and evaluated as plain arrays.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/json_writer.h"

namespace berth {

struct BoostingOptions {
  int rounds = 150;
  int depth = 4;
  double learning_rate = 0.05;
  double least_leaf_rows = 10;
  double row_share = 0.7;     // Of the rows, for each tree.
  double column_share = 0.5;  // Of the columns, for each tree.
  int seed = 1;
};

// Immutable, and safe on any thread. A feature that is NaN is missing.
class BoostedTrees {
 public:
  BoostedTrees() = default;
  // Reads what `write` wrote, for rows of `width` features. Throws Error unless every walk ends at a leaf.
  BoostedTrees(const Json& json, std::size_t width);

  // Least squares on one thread; the same input gives the same trees. `rows` holds a row for each target, one after
  // another. Throws Error.
  static BoostedTrees train(std::span<const float> rows, std::span<const float> targets,
                            const BoostingOptions& options = {});

  // `row` is as wide as the rows in training.
  [[nodiscard]] float predict(std::span<const float> row) const;

  void write(JsonWriter& out) const;

 private:
  struct Node {
    float value = 0;  // A leaf's share of the prediction, or the threshold below which a row goes left.
    std::uint32_t feature = 0;
    std::uint32_t left = 0;  // 0 in a leaf.
    std::uint32_t right = 0;
    bool missing_goes_left = false;
  };
  using Tree = std::vector<Node>;

  static Tree read_tree(const Json& json, std::size_t width);

  float base_ = 0;
  std::vector<Tree> trees_;
};

}  // namespace berth

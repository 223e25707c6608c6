#include "models/ml/boosted_trees.h"

#include <cmath>

#include "base/error.h"
#include "models/ml/model_file.h"

namespace berth {

BoostedTrees::BoostedTrees(const Json& json, std::size_t width)
    : base_(static_cast<float>(model_number(json, "base", -1e30, 1e30))) {
  for (const Json& tree : json["trees"].items()) trees_.push_back(read_tree(tree, width));
  if (trees_.empty()) invalid("'trees' must hold at least one tree");
}

// The arrays have the names that XGBoost gives them, so this reads its trees too.
BoostedTrees::Tree BoostedTrees::read_tree(const Json& json, std::size_t width) {
  const std::size_t size = json["split_conditions"].items().size();
  if (size == 0) invalid("a tree has no nodes");
  const auto values = model_numbers(json, "split_conditions", size);
  const auto features = model_numbers(json, "split_indices", size);
  const auto lefts = model_numbers(json, "left_children", size);
  const auto rights = model_numbers(json, "right_children", size);
  const auto defaults = model_numbers(json, "default_left", size);
  const auto within = [](double index, std::size_t from, std::size_t to) {
    if (index < static_cast<double>(from) || index >= static_cast<double>(to)) {
      invalid("a tree refers to a node or feature that it cannot have, {}", index);
    }
    return static_cast<std::uint32_t>(index);
  };
  Tree tree(size);
  for (std::size_t at = 0; at < size; ++at) {
    tree[at].value = static_cast<float>(values[at]);
    if (lefts[at] <= 0) continue;
    tree[at].feature = within(features[at], 0, width);
    // Children come after their parent, so no walk can loop.
    tree[at].left = within(lefts[at], at + 1, size);
    tree[at].right = within(rights[at], at + 1, size);
    tree[at].missing_goes_left = defaults[at] != 0;
  }
  return tree;
}

float BoostedTrees::predict(std::span<const float> row) const {
  float sum = base_;
  for (const Tree& tree : trees_) {
    const Node* node = tree.data();
    while (node->left != 0) {
      const float value = row[node->feature];
      const bool goes_left = std::isnan(value) ? node->missing_goes_left : value < node->value;
      node = &tree[goes_left ? node->left : node->right];
    }
    sum += node->value;
  }
  return sum;
}

void BoostedTrees::write(JsonWriter& out) const {
  const auto write_tree = [&](const Tree& tree) {
    const auto column = [&](const char* name, auto member) {
      out.array(name, [&] {
        for (const Node& node : tree) out.value(+(node.*member));
      });
    };
    column("split_conditions", &Node::value);
    column("split_indices", &Node::feature);
    column("left_children", &Node::left);
    column("right_children", &Node::right);
    column("default_left", &Node::missing_goes_left);
  };
  out.object([&] {
    out.field("base", base_).array("trees", [&] {
      for (const Tree& tree : trees_) out.object([&] { write_tree(tree); });
    });
  });
}

}  // namespace berth

// A value for some of the fleet's nodes: the body of an overlay. Copies share their pages.
#pragma once

#include <optional>
#include <vector>

#include "core/fleet.h"

namespace berth {

template <typename Value>
class NodeTable {
 public:
  // Null if the node has none.
  [[nodiscard]] const Value* find(const Fleet& fleet, NodeId id) const {
    if (id / kPageRows >= pages_.size() || !pages_[id / kPageRows]) return nullptr;
    const Row& row = (*pages_[id / kPageRows])[id % kPageRows];
    if (!row.value) return nullptr;
    if (!is_behind(fleet)) return &*row.value;
    // Another node may have taken the row.
    const Node* node = fleet.tree_of(row.node);
    return node != nullptr && node->id == id ? &*row.value : nullptr;
  }

  void set(const Node& node, std::optional<Value> value) {
    pages_.resize(std::max(pages_.size(), (node.id / kPageRows) + 1));
    pages_[node.id / kPageRows].edit()[node.id % kPageRows] = {node.root().uuid, std::move(value)};
  }

  // Whether nodes were removed since the last sweep, which slows `find` down.
  [[nodiscard]] bool is_behind(const Fleet& fleet) const { return nodes_removed_ != fleet.nodes_removed(); }

  // Forgets the values of nodes that are gone, and those for which `is_stale(value)` holds.
  template <typename Test>
  void sweep(const Fleet& fleet, Test is_stale) {
    for (NodeId id = 0; id < pages_.size() * kPageRows; ++id) {
      auto& page = pages_[id / kPageRows];
      if (!page || !(*page)[id % kPageRows].value) continue;
      const Value* value = find(fleet, id);
      if (value == nullptr || is_stale(*value)) page.edit()[id % kPageRows] = {};
    }
    nodes_removed_ = fleet.nodes_removed();
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto& page : pages_) {
      for (std::size_t row = 0; page && row < kPageRows; ++row) {
        if (const auto& value = (*page)[row].value) visit(*value);
      }
    }
  }

 private:
  struct Row {
    Uuid node;
    std::optional<Value> value;
  };

  std::vector<Cow<Column<Row>>> pages_;
  std::uint64_t nodes_removed_ = 0;
};

}  // namespace berth

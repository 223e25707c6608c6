// An ordered map whose copies share their memory: a B+ tree of copy-on-write blocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <vector>

#include "base/cow.h"

namespace berth {

// Copying is constant time. A pointer to a value lasts until the map that gave it changes.
template <typename Key, typename Value>
class PersistentMap {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  // Whether neither has changed since one was copied from the other.
  [[nodiscard]] bool is_copy_of(const PersistentMap& other) const { return root_.get() == other.root_.get(); }

  template <typename Probe>
  [[nodiscard]] const Value* find(const Probe& key) const {
    if (!root_) return nullptr;
    const Block* block = root_.get();
    while (!block->is_leaf()) block = block->children[block->child_for(key)].get();
    const auto at = block->position_of(key);
    return at < block->keys.size() && block->keys[at] == key ? &block->values[at] : nullptr;
  }

  // The entry with the greatest key. The map must not be empty.
  [[nodiscard]] std::pair<const Key&, const Value&> last() const {
    const Block* block = root_.get();
    while (!block->is_leaf()) block = block->children.back().get();
    return {block->keys.back(), block->values.back()};
  }

  void set(const Key& key, Value value) {
    if (auto sibling = insert(root_.edit(), key, value)) {
      root_ = Cow(Block{.keys = {std::move(sibling->first)}, .children = {root_, std::move(sibling->second)}});
    }
  }

  // Its value, made private to this map first; a default one if there was none.
  Value& edit(const Key& key) {
    if (find(key) == nullptr) set(key, {});
    Block* block = &root_.edit();
    while (!block->is_leaf()) block = &block->children[block->child_for(key)].edit();
    return block->values[block->position_of(key)];
  }

  void erase(const Key& key) {
    if (find(key) == nullptr) return;
    remove(root_.edit(), key);
    if (--size_ == 0) root_ = {};
    while (root_ && root_->children.size() == 1) root_ = root_->children.front();
  }

  // Calls `visit(key, value)` in order, from the first key not below `first`, for as long as it returns true.
  template <typename Probe, typename Visit>
  void scan_from(const Probe& first, Visit visit) const {
    if (root_) walk(*root_, &first, visit);
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    auto always = [&](const Key& key, const Value& value) {
      visit(key, value);
      return true;
    };
    if (root_) walk(*root_, static_cast<const Key*>(nullptr), always);
  }

 private:
  static constexpr std::size_t kMaxKeys = 32;

  // A leaf has a value for each key. Any other block has one more child than keys, and keys[i] starts child i + 1.
  struct Block {
    std::vector<Key> keys;
    std::vector<Value> values;
    std::vector<Cow<Block>> children;

    [[nodiscard]] bool is_leaf() const { return children.empty(); }
    template <typename Probe>
    [[nodiscard]] std::size_t child_for(const Probe& key) const {
      return std::upper_bound(keys.begin(), keys.end(), key) - keys.begin();
    }
    template <typename Probe>
    [[nodiscard]] std::size_t position_of(const Probe& key) const {
      return std::lower_bound(keys.begin(), keys.end(), key) - keys.begin();
    }
  };
  using Sibling = std::optional<std::pair<Key, Cow<Block>>>;

  template <typename Item>
  static std::vector<Item> take_tail(std::vector<Item>& items, std::size_t from) {
    std::vector<Item> tail(std::make_move_iterator(items.begin() + from), std::make_move_iterator(items.end()));
    items.resize(from);
    items.shrink_to_fit();
    return tail;
  }

  static Sibling split(Block& block) {
    constexpr std::size_t kHalf = kMaxKeys / 2;
    Block right;
    if (block.is_leaf()) {
      right.keys = take_tail(block.keys, kHalf);
      right.values = take_tail(block.values, kHalf);
      Key first = right.keys.front();
      return Sibling(std::in_place, std::move(first), std::move(right));
    }
    right.keys = take_tail(block.keys, kHalf + 1);
    right.children = take_tail(block.children, kHalf + 1);
    Key first = std::move(block.keys.back());
    block.keys.pop_back();
    return Sibling(std::in_place, std::move(first), std::move(right));
  }

  Sibling insert(Block& block, const Key& key, Value& value) {
    if (block.is_leaf()) {
      const auto at = block.position_of(key);
      if (at < block.keys.size() && block.keys[at] == key) {
        block.values[at] = std::move(value);
        return std::nullopt;
      }
      block.keys.insert(block.keys.begin() + at, key);
      block.values.insert(block.values.begin() + at, std::move(value));
      ++size_;
    } else if (const auto at = block.child_for(key); auto sibling = insert(block.children[at].edit(), key, value)) {
      block.keys.insert(block.keys.begin() + at, std::move(sibling->first));
      block.children.insert(block.children.begin() + at + 1, std::move(sibling->second));
    }
    return block.keys.size() > kMaxKeys ? split(block) : std::nullopt;
  }

  // Returns whether the block is now empty. Thin blocks are not merged: that would copy blocks that snapshots share.
  static bool remove(Block& block, const Key& key) {
    if (block.is_leaf()) {
      const auto at = block.position_of(key);
      block.values.erase(block.values.begin() + at);
      block.keys.erase(block.keys.begin() + at);
      return block.keys.empty();
    }
    const auto at = block.child_for(key);
    if (!remove(block.children[at].edit(), key)) return false;
    block.children.erase(block.children.begin() + at);
    if (!block.keys.empty()) block.keys.erase(block.keys.begin() + (at == 0 ? 0 : at - 1));
    return block.children.empty();
  }

  template <typename Probe, typename Visit>
  static bool walk(const Block& block, const Probe* first, Visit& visit) {
    if (block.is_leaf()) {
      for (auto at = first != nullptr ? block.position_of(*first) : 0; at < block.keys.size(); ++at) {
        if (!visit(block.keys[at], block.values[at])) return false;
      }
      return true;
    }
    for (auto at = first != nullptr ? block.child_for(*first) : 0; at < block.children.size(); ++at) {
      if (!walk(*block.children[at], std::exchange(first, nullptr), visit)) return false;
    }
    return true;
  }

  Cow<Block> root_;
  std::size_t size_ = 0;
};

}  // namespace berth

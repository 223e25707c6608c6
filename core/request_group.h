// Demands on the providers of a tree, as in Placement's allocation candidates.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/symbol.h"
#include "base/uuid.h"

namespace berth {

struct Amount {
  Symbol resource;
  std::int64_t amount = 0;

  bool operator==(const Amount&) const = default;
};

template <typename Item>
bool overlap(const std::vector<Item>& a, const std::vector<Item>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

// Met by one item of each list in `any_of`, and no item of `none_of`.
template <typename Item>
struct Condition {
  std::vector<std::vector<Item>> any_of;
  std::vector<Item> none_of;

  [[nodiscard]] bool empty() const { return any_of.empty() && none_of.empty(); }

  [[nodiscard]] bool has_required(const std::vector<Item>& items) const {
    return std::ranges::all_of(any_of, [&](const auto& choices) { return overlap(choices, items); });
  }
  [[nodiscard]] bool forbids(const std::vector<Item>& items) const { return overlap(none_of, items); }
  [[nodiscard]] bool is_met_by(const std::vector<Item>& items) const { return has_required(items) && !forbids(items); }

  bool operator==(const Condition&) const = default;
};

// One provider serves a whole group that has a suffix. The group without one may be spread over a tree.
struct RequestGroup {
  std::string suffix;
  std::vector<Amount> resources;
  Condition<Symbol> traits;
  Condition<Uuid> aggregates;
  std::optional<Uuid> in_tree;

  bool operator==(const RequestGroup&) const = default;
};

struct TreeRequest {
  std::vector<RequestGroup> groups;
  bool isolate = false;  // No two groups with suffixes share a provider.
  // In each list of suffixes, one group's provider is above, or the same as, all the others'.
  std::vector<std::vector<std::string>> same_subtree;

  bool operator==(const TreeRequest&) const = default;
};

}  // namespace berth

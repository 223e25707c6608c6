// A resource provider, as in Placement: something with inventories. A node is a provider with no parent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/symbol.h"
#include "base/timestamp.h"
#include "base/uuid.h"

namespace berth {

// Placement's bound on any amount.
inline constexpr std::int64_t kMaxAmount = std::numeric_limits<std::int32_t>::max();

struct Inventory {
  Symbol resource;
  std::int64_t total = 0;
  std::int64_t reserved = 0;
  std::int64_t min_unit = 1;
  std::int64_t max_unit = kMaxAmount;
  std::int64_t step_size = 1;
  double allocation_ratio = 1;
  std::int64_t used = 0;  // The fleet keeps these two; they are never stored.
  std::int64_t held = 0;  // For workloads that are yet to come.

  [[nodiscard]] std::int64_t capacity() const {
    constexpr double kCeiling = 1e15;  // A ratio may be as large as 3.4e38; sums over a tree must not overflow.
    return static_cast<std::int64_t>(
        std::clamp(static_cast<double>(total - reserved) * allocation_ratio, -kCeiling, kCeiling));
  }
  // Negative once capacity has been lowered below use.
  [[nodiscard]] std::int64_t free() const { return capacity() - used - held; }
  [[nodiscard]] bool allows_unit(std::int64_t amount) const {
    return amount >= min_unit && amount <= max_unit && (step_size == 1 || amount % step_size == 0);
  }
  [[nodiscard]] bool fits(std::int64_t amount) const { return amount <= free() && allows_unit(amount); }

  bool operator==(const Inventory&) const = default;
};

struct Label {
  Symbol key;
  Symbol value;

  bool operator==(const Label&) const = default;
};

// A set of providers. It exists from the time that one first joins it, or that it is given metadata.
struct Aggregate {
  Uuid uuid;
  std::int64_t serial = 0;      // The order in which aggregates were first seen.
  std::vector<Label> metadata;  // Sorted by key.

  bool operator==(const Aggregate&) const = default;
};

// What a node's inventories do not say of it. 0 is not known.
struct Hardware {
  std::int64_t network_bytes = 0;  // These two are in a second.
  std::int64_t disk_bytes = 0;
  std::int64_t threads_per_core = 0;

  bool operator==(const Hardware&) const = default;
};
inline constexpr std::int64_t kMaxBandwidth = 1'000'000'000'000'000;
inline constexpr std::int64_t kMaxThreadsPerCore = 8;

struct Provider {
  Uuid uuid;
  std::string name;
  std::optional<Uuid> parent;
  std::int64_t generation = 0;
  Timestamp updated_at = 0;
  std::vector<Inventory> inventories;
  std::vector<Symbol> traits;
  std::vector<Uuid> aggregates;
  // These four count on a root only.
  Symbol type;
  Symbol zone;
  std::vector<Label> labels;
  Hardware hardware;

  [[nodiscard]] const Inventory* inventory(const Symbol& resource) const {
    const auto found = std::ranges::find(inventories, resource, &Inventory::resource);
    return found == inventories.end() ? nullptr : &*found;
  }
  [[nodiscard]] bool has_trait(const Symbol& trait) const { return std::ranges::find(traits, trait) != traits.end(); }
  [[nodiscard]] Symbol label(const Symbol& key) const {
    const auto found = std::ranges::find(labels, key, &Label::key);
    return found == labels.end() ? Symbol() : found->value;
  }

  bool operator==(const Provider&) const = default;
};

}  // namespace berth

#include "models/nova/free_amount.h"

#include <cmath>

#include "base/text.h"
#include "models/nova/aggregate_metadata.h"

namespace berth {
namespace {

// Nova counts what is reserved as used, so the ratio does not stretch it, as it does in a capacity.
double free_in_inventory(const Inventory& inventory, const FreeAmountRule& rule) {
  const double total = static_cast<double>(inventory.total) * (rule.overcommits ? inventory.allocation_ratio : 1);
  return total - static_cast<double>(inventory.reserved + inventory.used);
}

// A host on shared storage reports the pool's free space as its own.
double free_in_pool(const Fleet& fleet, const Node& node, const FreeAmountRule& rule) {
  double most = 0;
  fleet.sharing_providers().scan_from(Uuid(), [&](const Uuid& uuid, std::monostate /*nothing*/) {
    const Provider& pool = *fleet.provider(uuid);
    const Inventory* inventory = pool.inventory(rule.resource);
    if (inventory != nullptr &&
        std::ranges::find_first_of(pool.aggregates, node.root().aggregates) != pool.aggregates.end()) {
      most = std::max(most, free_in_inventory(*inventory, rule));
    }
    return true;
  });
  return most;
}

double free_on_node(const Fleet& fleet, const Node& node, const FreeAmountRule& rule) {
  constexpr double kCeiling = 1e15;  // A ratio may be as large as a float can be.
  double sum = 0;
  bool has_own = false;
  for (const auto& provider : node.providers) {
    const Inventory* inventory = provider->inventory(rule.resource);
    if (inventory == nullptr) continue;
    sum += free_in_inventory(*inventory, rule);
    has_own = true;
  }
  return std::clamp(has_own ? sum : free_in_pool(fleet, node, rule), 0.0, kCeiling);
}

// The lowest wins, and one value that is no number voids them all.
float aggregate_multiplier(const Fleet& fleet, const Node& node, std::string_view wanted, float fallback) {
  constexpr double kLargest = 1e9;  // As for a chain's own.
  double lowest = INFINITY;
  bool readable = true;
  for_each_metadatum(fleet, node, [&](std::string_view key, std::string_view value) {
    if (key != wanted) return;
    const auto number = parse_number(trim(value));
    readable = readable && number.has_value();
    lowest = std::min(lowest, number.value_or(lowest));
  });
  return readable && std::isfinite(lowest) ? static_cast<float>(std::clamp(lowest, -kLargest, kLargest)) : fallback;
}

}  // namespace

Weighing weigh_free_amount(const Fleet& fleet, const FreeAmountRule& rule) {
  const auto cost = [&fleet, &rule](const NodePage& page, const Mask& open, Column<float>& out) {
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if (open[row] != 0) out[row] = -static_cast<float>(free_on_node(fleet, *page.node(row), rule));
    }
  };
  const auto multiplier = [&fleet, &rule](const NodePage& page, const Mask& open, Column<float>& out) {
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if (open[row] != 0) out[row] = aggregate_multiplier(fleet, *page.node(row), rule.multiplier_key, out[row]);
    }
  };
  return {.cost = cost, .worst = 0.0F, .multiplier = multiplier};
}

}  // namespace berth

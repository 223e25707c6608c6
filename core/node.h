// A tree of providers, with everything that is allocated from it.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memo.h"
#include "base/persistent_map.h"
#include "core/node_demand.h"
#include "core/standard_names.h"

namespace berth {

// A node's place in the fleet's pages. It lasts as long as the node does, in this process.
using NodeId = std::uint32_t;

struct Node {
  NodeId id = 0;
  std::uint32_t stamp = 0;                       // New whenever it changes, in any copy of the fleet.
  std::vector<Cow<Provider>> providers;          // The root first; every parent before its children.
  PersistentMap<Uuid, Cow<Consumer>> consumers;  // All that hold something here, even if they run elsewhere.
  std::vector<Cohort> cohorts;                   // The workloads that run here.
  std::int64_t stopped_count = 0;                // Stopped workloads are in no cohort.
  Memo summary;                                  // Its providers, as a reply to a query for candidates shows them.
  Cow<NodeDemand> demand;                        // Null until the fleet has samples.

  [[nodiscard]] const Provider& root() const { return *providers.front(); }
  [[nodiscard]] const Provider* provider(const Uuid& uuid) const {
    const auto found = std::ranges::find(providers, uuid, [](const auto& provider) { return provider->uuid; });
    return found == providers.end() ? nullptr : found->get();
  }
  [[nodiscard]] bool has_in_tree(const Symbol& trait) const {
    return std::ranges::any_of(providers, [&](const auto& each) { return each->has_trait(trait); });
  }
  [[nodiscard]] bool is_down() const { return !root().label(kDownLabel).empty(); }
  [[nodiscard]] bool is_open() const { return !root().has_trait(kDisabledTrait) && !is_down(); }
  [[nodiscard]] bool has_holds() const {
    return std::ranges::any_of(
        providers, [](const auto& each) { return std::ranges::any_of(each->inventories, &Inventory::held); });
  }
  [[nodiscard]] std::int64_t resident_count() const {
    std::int64_t count = 0;
    for (const auto& cohort : cohorts) count += cohort.count;
    return count;
  }
  [[nodiscard]] std::int64_t workload_count() const { return resident_count() + stopped_count; }
};

// The physical cores that workloads share, whatever the allocation ratio, and the CPUs that a consumer has on them.
float shared_cores(const Node& node);
float shared_cpus(const Node& node, const Consumer& consumer);
// The `total` and `reserved` of a class, over the node's tree.
Inventory summed_inventory(const Node& node, const Symbol& resource);
// How much of a class the consumer holds on the node.
std::int64_t amount_on(const Node& node, const Consumer& consumer, const Symbol& resource);

}  // namespace berth

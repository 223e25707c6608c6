// A tree of providers, with everything that is allocated from it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/memo.h"
#include "core/persistent_map.h"
#include "core/workload.h"

namespace berth {

// A node's place in the fleet's pages. It lasts as long as the node does, in this process.
using NodeId = std::uint32_t;
// A class's place in the fleet's census. It lasts while any workload of the class runs.
using ClassSlot = std::uint32_t;

// Residents that no prediction can tell apart.
struct Cohort {
  ClassSlot slot = 0;
  std::int64_t vcpus = 1;  // Of each.
  Limits limits;
  std::int64_t count = 0;
};

struct Node {
  NodeId id = 0;
  std::vector<Cow<Provider>> providers;          // The root first; every parent before its children.
  PersistentMap<Uuid, Cow<Consumer>> consumers;  // All that hold something here, even if they run elsewhere.
  std::vector<Cohort> cohorts;                   // The workloads that run here.
  Memo summary;                                  // Its providers, as a reply to a query for candidates shows them.

  [[nodiscard]] const Provider& root() const { return *providers.front(); }
  [[nodiscard]] const Provider* provider(const Uuid& uuid) const {
    const auto found = std::ranges::find(providers, uuid, [](const auto& provider) { return provider->uuid; });
    return found == providers.end() ? nullptr : found->get();
  }
  [[nodiscard]] std::int64_t resident_count() const {
    std::int64_t count = 0;
    for (const auto& cohort : cohorts) count += cohort.count;
    return count;
  }
};

}  // namespace berth

// The nodes that a workload may use by what they are, whatever runs on them.
#pragma once

#include <list>
#include <unordered_map>

#include "core/plugin.h"

namespace berth {

// It asks the filters that read the node alone, the workload's `member_of`, and the pools that it holds. For one
// thread.
class NodeRules {
 public:
  struct Allowed {
    std::vector<RowSet> pages;

    [[nodiscard]] bool contains(NodeId id) const { return pages[id / kPageRows][id % kPageRows]; }
    bool operator==(const Allowed&) const = default;
  };

  // The filters must outlive it.
  NodeRules(Fleet fleet, Filters filters) : fleet_(std::move(fleet)), filters_(filters) {}

  // Null stands for all nodes, and equal sets have one address.
  const Allowed* allowed(const Workload& workload);
  // For a resident that starts afresh elsewhere. The filters are asked once for residents that are alike.
  const Allowed* allowed(const Cow<Consumer>& resident);

  // What a resident's own node lacks, in words; empty if it lacks nothing.
  [[nodiscard]] std::string misplacement(const Consumer& resident, const Node& node) const;

 private:
  [[nodiscard]] bool are_alike(const Consumer& a, const Consumer& b) const;

  Fleet fleet_;
  Filters filters_;
  std::list<Allowed> sets_;
  std::unordered_multimap<std::size_t, std::pair<Cow<Consumer>, const Allowed*>> examples_;
};

}  // namespace berth

// Which providers of a node, or shared with it, would hold a workload's claim.
#pragma once

#include <optional>
#include <vector>

#include "service/scheduler/chain.h"
#include "service/scheduler/solver.h"

namespace berth {

// For one thread. Its arguments must outlive it, and not change meanwhile.
class Fitter {
 public:
  Fitter(const Fleet& fleet, const Workload& workload);
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;

  bool fits(const Node& node);
  // The same, by the page's columns where they can tell, which spares fetching the node from memory.
  bool fits(const NodePage& page, std::size_t row);
  // Empty if it does not fit. With `vm`, it must fit in that child of the node.
  std::vector<Allocation> allocations(const Node& node, const Provider* vm = nullptr);

 private:
  [[nodiscard]] bool is_simple(const Node& node) const { return plain_ && node.providers.size() == 1; }

  const Fleet* fleet_;
  const Workload* workload_;
  bool plain_;  // No groups, and nothing that it asks for is shared.
  TreeRequest request_;
  std::optional<TreeSolver> solver_;
};

inline std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload) {
  return Fitter(fleet, workload).allocations(node);
}

// The same, but a chain with the ts_dtw weigher chooses among the node's VMs.
std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload, const Chain& chain);

// Like `fit`, for a workload that held `before` on this node and has been taken out of the fleet. It keeps its
// providers if it can, and what does not grow may stay even above capacity.
std::vector<Allocation> refit(const Fleet& fleet, const Node& node, const Workload& workload,
                              std::vector<Allocation> before);

// What the groups with suffixes leave of a workload's resources.
std::vector<Amount> ungrouped_resources(const Workload& workload);

}  // namespace berth

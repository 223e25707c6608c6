// Which providers of a node, or shared with it, would hold a workload's claim.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "service/scheduler/chain.h"
#include "service/scheduler/solver.h"

namespace berth {

// By the providers' names.
using AmountsByProvider = std::map<std::string, std::vector<Amount>>;

// A workload that moves keeps its pools, and its shape on the node's own providers. For one thread. Its arguments must
// outlive it, and not change meanwhile.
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
  // What a node lacks that it does not fit, in words.
  [[nodiscard]] std::string why_unfit() const;

 private:
  void prepare_solver();
  [[nodiscard]] bool keeps_shape(const Node& node, std::span<const Allocation> found) const;
  [[nodiscard]] bool has_traits(const Node& node, std::span<const Allocation> found) const;
  [[nodiscard]] bool is_simple(const Node& node) const { return plain_ && node.providers.size() == 1; }

  const Fleet* fleet_;
  const Workload* workload_;
  std::vector<Symbol> split_;     // The classes that it holds on several providers of its present node.
  bool plain_;                    // No groups, and nothing that it asks for is shared or split.
  bool has_made_groups_ = false;  // Its parts have become the request's groups.
  TreeRequest request_;
  std::optional<TreeSolver> solver_;
};

inline std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload) {
  return Fitter(fleet, workload).allocations(node);
}

// The same, but a chain with the ts_dtw weigher chooses among the node's VMs.
std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload, const Chain& chain);

// What a plan chose for the workload, if that still fits; and else as above.
std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload, const Chain& chain,
                            const AmountsByProvider& planned);

// Like `fit`, for a workload that held `before` on this node and has been taken out of the fleet. It keeps its
// providers if it can, and what does not grow may stay even above capacity.
std::vector<Allocation> refit(const Fleet& fleet, const Node& node, const Workload& workload,
                              std::vector<Allocation> before);

}  // namespace berth

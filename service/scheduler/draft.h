// A trial layout of a batch, on a private copy of the fleet.
#pragma once

#include <optional>
#include <vector>

#include "service/scheduler/evaluation.h"

namespace berth {

// Whether two workloads differ in name alone.
bool are_alike(const Workload& a, const Workload& b);

// A value. An item is a position in `workloads`, which must outlive the draft, as must the chain.
class Draft {
 public:
  // With `among`, which must outlive it too, items go to those nodes alone.
  Draft(Fleet fleet, const Chain& chain, const std::vector<const Workload*>& workloads, const NodeSet* among = nullptr);

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  [[nodiscard]] bool may_use(NodeId node) const { return among_ == nullptr || among_->contains(node); }
  [[nodiscard]] std::size_t size() const { return workloads_->size(); }
  [[nodiscard]] const Workload& workload(std::size_t item) const { return *(*workloads_)[item]; }
  [[nodiscard]] NodeId node_of(std::size_t item) const { return placed_.find(item)->node; }
  [[nodiscard]] const Consumer& consumer(std::size_t item) const { return *placed_.find(item)->consumer; }

  // Roughly in pages scanned. Searches are bounded by this rather than by time, so that they can be repeated.
  [[nodiscard]] std::size_t work() const { return work_; }
  void charge_as(const Draft& other) { work_ = other.work_; }

  // These three are for an item that is not placed now.
  Ranking rank(std::size_t item, std::size_t top, bool arriving);
  float cost_at(std::size_t item, NodeId node);
  std::optional<float> admitted_cost(std::size_t item, NodeId node);

  // The item must fit there.
  void place(std::size_t item, NodeId node);
  void lift(std::size_t item);
  void put_back(std::size_t item);

 private:
  struct Placed {
    NodeId node = 0;
    Cow<Consumer> consumer;
  };

  Fleet fleet_;
  const Chain* chain_;
  const std::vector<const Workload*>* workloads_;
  const NodeSet* among_;
  PersistentMap<std::size_t, Placed> placed_;
  std::size_t work_ = 0;
};

}  // namespace berth

// The slowdown model's first term: waiting for a core.
#pragma once

#include "core/fleet.h"
#include "models/slowdown/node_memory.h"
#include "models/slowdown/shortages.h"

namespace berth {

// The share of its CPUs that a workload wants; never quite 0.
Hourly<float> use_by_hour(const DemandForecast& forecast);

// For one newcomer, on one thread. An excess is the CPU time waited for over the CPU time had, so a workload waits
// most where it is busy in the hours in which its node is.
class WaitTerm {
 public:
  // The fleet must outlive it.
  WaitTerm(const Fleet& fleet, const Workload& newcomer);

  // Null while the fleet has no samples.
  [[nodiscard]] const DemandForecast* newcomer_forecast() const { return shortages_.newcomer().forecast.get(); }
  [[nodiscard]] const Runnable& joining() const { return shortages_.newcomer().runnable; }
  Shortages& shortages() { return shortages_; }

  float newcomer_excess(const NodeDemand& node);
  // The same, for a caller that has the `waiting_shares` with the newcomer already.
  [[nodiscard]] float newcomer_excess(const NodeDemand& node, Hourly<float> shares) const;
  float excess_before(const NodeDemand& node, const Tenant& tenant);
  float excess_after(const NodeDemand& node, const Tenant& tenant);
  // For one that is busy in the worst hour alone.
  [[nodiscard]] float greatest_excess_after(const NodeDemand& node) const;
  // The part of one resident's excess that is another's doing.
  float excess_due_to(const NodeDemand& node, const Tenant& sufferer, const Tenant& neighbour);

  // The newcomer's cost is what it adds to a node's `expected_wait` and its other shortages, for itself and for the
  // others. It comes in two parts, as in Weighing: a tangent and the rest for a workload that moves, and all and
  // nothing for a new one.
  void add_bound(const NodePage& page, const Mask& open, Column<float>& out);
  [[nodiscard]] float beyond_bound(const NodePage& page, std::size_t row, bool is_home) const;

 private:
  struct Shares {
    const NodeDemand* node = nullptr;
    Hourly<float> weighted;  // Each hour's share of waiting, times its weight.
  };

  // Placements level the nodes' costs, so no bound can rule many out for an arrival. But arrivals come in few kinds,
  // and a claim changes one node. This is about 16 MB for each thread that decides.
  using ArrivalCosts = NodeMemory<Column<float>, 8192>;

  [[nodiscard]] float added_wait(const NodePage& page, std::size_t row) const;
  static const Hourly<float>& shares_on(const NodeDemand& node, const Runnable& joining, Shares& cache);

  Shortages shortages_;
  float least_mean_ = 0;
  float least_variance_ = 0;
  bool is_arrival_;
  std::shared_ptr<ArrivalCosts> arrival_costs_;
  Shares before_;
  Shares after_;
};

}  // namespace berth

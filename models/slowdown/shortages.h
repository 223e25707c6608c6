// All registered terms together, for one newcomer, on one thread.
#pragma once

#include "models/slowdown/sum.h"
#include "models/slowdown/term.h"

namespace berth {

class Shortages {
 public:
  explicit Shortages(Newcomer newcomer) : newcomer_(std::move(newcomer)) {}

  [[nodiscard]] const Newcomer& newcomer() const { return newcomer_; }
  // What the newcomer adds to the node's cost. A guess at its use is no reason to move it, so none counts at its home.
  [[nodiscard]] float added_cost(const NodeDemand& node, bool is_home = false) const;

  // A null sufferer is one of whose use nothing is known.
  void add_before(SlowdownSum& sum, const NodeDemand& node, const DemandForecast* sufferer);
  void add_after(SlowdownSum& sum, const NodeDemand& node, const DemandForecast* sufferer);
  // The part of one resident's excess that is another's doing.
  float excess_due_to(const NodeDemand& node, const Tenant& sufferer, const Tenant& neighbour);
  // The part of the node's cost that is a resident's doing.
  float cost_due_to(const NodeDemand& node, const Tenant& tenant);

 private:
  struct Found {
    const Term* term = nullptr;
    float cost = 0;
    Hourly<float> stretch;  // Weighted.
  };
  struct OnNode {
    const NodeDemand* node = nullptr;
    std::vector<Found> found;
  };

  static const std::vector<Found>& find(const NodeDemand& node, const Newcomer& newcomer, OnNode& known);
  static void add(SlowdownSum& sum, const NodeDemand& node, const DemandForecast* sufferer,
                  std::span<const Found> found);

  Newcomer newcomer_;
  OnNode before_;
  OnNode after_;
};

}  // namespace berth

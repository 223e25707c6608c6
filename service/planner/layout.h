// Annealing's working copy of a fleet: the workloads that it may move, where they are, and what that has changed.
#pragma once

#include <limits>
#include <optional>
#include <span>

#include "service/planner/plan.h"
#include "service/scheduler/trial.h"

namespace berth {

// For one thread. `start`, the chain and `open` must outlive it.
class Layout {
 public:
  using Item = std::uint32_t;
  struct Step {
    Item item = 0;
    NodeId to = 0;
  };
  struct Movable {
    Cow<Consumer> original;
    Workload workload;
    NodeId origin = 0;
    std::uint32_t kind = 0;  // Equal for workloads that differ in name alone, and have one forecast.
    double price = 0;
    Cohort cohort;  // Its slot is in the census of `start`.
    float busy_cores = 0;
  };

  // Nothing moves to a node that is not `open`.
  Layout(const Fleet& start, const Chain& chain, const PlanRequest& request, const std::vector<Cow<Consumer>>& movable,
         const NodeSet& open);

  [[nodiscard]] const Fleet& start() const { return *start_; }
  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  [[nodiscard]] const Chain& chain() const { return *chain_; }
  [[nodiscard]] Item size() const { return static_cast<Item>(items_.size()); }
  const Movable& operator[](Item item) const { return items_[item]; }
  [[nodiscard]] NodeId node_of(Item item) const { return nodes_[item]; }
  [[nodiscard]] const std::vector<Item>& items_on(NodeId node) const { return by_node_[node]; }
  [[nodiscard]] bool is_displaced(Item item) const { return nodes_[item] != items_[item].origin; }

  // These three are against the start.
  [[nodiscard]] double price_paid() const { return price_paid_; }
  [[nodiscard]] double cost_change() const { return cost_change_; }
  [[nodiscard]] std::size_t displaced() const { return displaced_; }
  [[nodiscard]] std::vector<Step> displacements() const;
  // How many more items would be displaced after these steps.
  [[nodiscard]] int added_moves(std::span<const Step> steps) const;
  [[nodiscard]] double added_price(std::span<const Step> steps) const;

  // Takes the steps together if the chain admits each and the cost changes by less than `bound`.
  // A workload may go back to an open node that has no newcomers even if the chain would not put it there.
  bool try_steps(std::span<const Step> steps, double bound = std::numeric_limits<double>::infinity());

  struct Offer {
    NodeId node = 0;
    float gain = 0;
  };
  // What the step would gain as things are, if it could be taken.
  float gain_of(const Step& step);
  // Every other node of a page that the filters pass.
  void list_offers(Item item, std::size_t page, std::vector<Offer>& offers);

  void reset();

 private:
  [[nodiscard]] bool may_take(const Step& step) const {
    return open_->contains(step.to) || step.to == items_[step.item].origin;
  }
  // Once the steps are taken.
  [[nodiscard]] bool has_newcomers(NodeId node, std::span<const Step> steps) const;
  void note(const Step& step);

  const Fleet* start_;
  const Chain* chain_;
  Fleet fleet_;
  std::vector<Movable> items_;
  std::vector<NodeId> nodes_;
  std::vector<Cow<Consumer>> placed_;
  std::vector<std::vector<Item>> by_node_;
  const NodeSet* open_;
  double price_paid_ = 0;
  double cost_change_ = 0;
  std::size_t displaced_ = 0;
};

}  // namespace berth

#include "service/planner/layout.h"

#include <map>

#include "service/scheduler/draft.h"

namespace berth {

Layout::Layout(const Fleet& start, const Chain& chain, const PlanRequest& request,
               const std::vector<Cow<Consumer>>& movable, const NodeSet& open)
    : start_(&start), chain_(&chain), open_(&open) {
  std::map<std::tuple<ClassSlot, std::int64_t, const DemandForecast*>, std::vector<Item>> examples;
  for (const auto& consumer : movable) {
    const Residence home = start.residences(*consumer).front();
    Movable item{consumer, chain.moving(start, *consumer),     home.node,
                 size(),   request.price_of(start, *consumer), {start.slot_of(*consumer), home.vcpus}};
    const Cow<DemandForecast>* own = start.forecasts().find(consumer->uuid);
    if (own != nullptr) item.busy_cores = (*own)->mean_use * item.workload.shared_cpus();
    auto& similar =
        examples[{item.cohort.slot, item.workload.amount(kMemoryMb), own != nullptr ? own->get() : nullptr}];
    const auto twin =
        std::ranges::find_if(similar, [&](Item other) { return are_alike(items_[other].workload, item.workload); });
    twin != similar.end() ? void(item.kind = *twin) : similar.push_back(item.kind);
    items_.push_back(std::move(item));
  }
  reset();
}

void Layout::reset() {
  fleet_ = *start_;
  nodes_.clear();
  placed_.clear();
  by_node_.assign(start_->pages().size() * kPageRows, {});
  for (Item item = 0; item < size(); ++item) {
    nodes_.push_back(items_[item].origin);
    placed_.push_back(items_[item].original);
    by_node_[items_[item].origin].push_back(item);
  }
  cost_change_ = 0;
  price_paid_ = 0;
  displaced_ = 0;
}

std::vector<Layout::Step> Layout::displacements() const {
  std::vector<Step> steps;
  for (Item item = 0; item < size(); ++item) {
    if (is_displaced(item)) steps.push_back({item, nodes_[item]});
  }
  return steps;
}

int Layout::added_moves(std::span<const Step> steps) const {
  int added = 0;
  for (const auto& [item, to] : steps)
    added += static_cast<int>(to != items_[item].origin) - static_cast<int>(is_displaced(item));
  return added;
}

double Layout::added_price(std::span<const Step> steps) const {
  double added = 0;
  for (const Step& step : steps) added += items_[step.item].price * added_moves({&step, 1});
  return added;
}

void Layout::note(const Step& step) {
  price_paid_ += added_price({&step, 1});
  displaced_ += added_moves({&step, 1});
  std::erase(by_node_[nodes_[step.item]], step.item);
  by_node_[nodes_[step.item] = step.to].push_back(step.item);
}

bool Layout::has_newcomers(NodeId node, std::span<const Step> steps) const {
  const auto comes = [&](const Step& step) { return step.to == node && items_[step.item].origin != node; };
  const auto stays = [&](Item item) { return is_displaced(item) && std::ranges::count(steps, item, &Step::item) == 0; };
  return std::ranges::any_of(steps, comes) || std::ranges::any_of(by_node_[node], stays);
}

bool Layout::try_steps(std::span<const Step> steps, double bound) {
  if (std::ranges::any_of(steps, [this](const Step& step) { return !may_take(step); })) return false;
  Trial trial(fleet_, *chain_);
  double change = 0;
  for (const auto& [item, to] : steps) {
    trial.lift(placed_[item]);
    change -= trial.weigh(items_[item].workload, items_[item].origin).cost(nodes_[item]);
  }
  std::vector<Cow<Consumer>> landed;
  for (const auto& [item, to] : steps) {
    const Movable& movable = items_[item];
    Evaluation evaluation = trial.weigh(movable.workload, movable.origin);
    const bool as_it_was = to == movable.origin && !has_newcomers(to, steps);
    if (!as_it_was && !evaluation.admits(to)) return false;
    change += evaluation.cost(to);
    if (landed.size() + 1 == steps.size() && !(change < bound)) return false;
    landed.push_back(as_it_was ? trial.land(movable.original) : trial.land(*movable.original, movable.workload, to));
  }
  trial.keep();
  for (std::size_t at = 0; at < steps.size(); ++at) {
    placed_[steps[at].item] = std::move(landed[at]);
    note(steps[at]);
  }
  cost_change_ += change;
  return true;
}

float Layout::gain_of(const Step& step) {
  const Trial trial(fleet_, *chain_, {&placed_[step.item], 1});
  Evaluation evaluation = trial.weigh(items_[step.item].workload, items_[step.item].origin);
  return evaluation.cost(nodes_[step.item]) - evaluation.cost(step.to);
}

void Layout::list_offers(Item item, std::size_t page, std::vector<Offer>& offers) {
  offers.clear();
  const Trial trial(fleet_, *chain_, {&placed_[item], 1});
  Evaluation evaluation = trial.weigh(items_[item].workload, items_[item].origin);
  const float staying = evaluation.cost(nodes_[item]);
  const NodePage& nodes = *fleet_.pages()[page];
  if (Mask open = nodes.present(); evaluation.filter(nodes, open) > 0) {
    const Column<float>& costs = evaluation.weigh(nodes, open);
    for (NodeId row = 0; row < kPageRows; ++row) {
      const NodeId node = nodes.first_id() + row;
      if (open[row] != 0 && node != nodes_[item] && may_take({item, node}))
        offers.push_back({node, staying - costs[row]});
    }
  }
}

}  // namespace berth

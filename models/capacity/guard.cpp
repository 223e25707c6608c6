#include "models/capacity/guard.h"

namespace berth {

FailoverGuard::FailoverGuard(const Fleet& fleet, const Symbol& scope, Filters node_filters)
    : node_filters_(node_filters.begin(), node_filters.end()), ways_(fleet, scope, node_filters_) {
  ways_.model.spread_ways();
}

bool FailoverGuard::can_follow(const Fleet& fleet) const {
  // The model keeps an example of each kind of workload that it has met, so it is made anew now and then.
  constexpr std::size_t kMostChangesPerNode = 256;
  const Fleet& known = ways_.model.fleet();
  const auto facts_of = [](const Cow<NodePage>& page) { return &page->present(); };
  return changes_ <= kMostChangesPerNode * fleet.node_count() && known.rules_stamp() == fleet.rules_stamp() &&
         std::ranges::equal(known.pages(), fleet.pages(), {}, facts_of, facts_of);
}

void FailoverGuard::expect(const Fleet& fleet, const Workload& newcomer) {
  constexpr std::size_t kNodesPerChangeBeforeSorting = 4;
  Failover& model = ways_.model;
  const std::vector<NodeId> changed = model.follow(fleet);
  for (const NodeId node : changed) ways_.doubt_those_affected_by(fleet, node);
  if (model.has_gained_room()) {
    for (const auto& [domain, left] : left_) ways_.in_doubt.insert(domain);
  }
  // What waits for a home after a node went down is part of every way.
  if (model.has_homeless_changed()) ways_.doubt_all();
  changes_ += changed.size();
  if ((changes_ - sorted_at_) * kNodesPerChangeBeforeSorting > fleet.node_count()) {
    model.sort_targets();
    sorted_at_ = changes_;
  }
  model.name_newcomer(newcomer);
  for (auto& doubted = ways_.in_doubt; !doubted.empty(); doubted.erase(doubted.begin())) {
    const std::size_t domain = *doubted.begin();
    const Failover::Evacuation way = model.evacuate(domain);
    way.left > 0 ? void(left_[domain] = way.left) : void(left_.erase(domain));
    ways_.remember(domain, way);
  }
}

std::optional<std::size_t> FailoverGuard::harmed_by_newcomer(NodeId node) {
  Failover& model = ways_.model;
  const std::size_t own = model.domain_at(node);
  std::vector<std::size_t> at_stake = model.domains_of_newcomers_group();
  if (!model.has_place_for_newcomer(own, [&](NodeId target) { return ways_.taken_of(target, own); }))
    at_stake.insert(at_stake.begin(), own);
  model.add_newcomers(node, 1);
  std::ranges::copy(ways_.spoilt_on(node), std::back_inserter(at_stake));
  const auto harmed = std::ranges::find_if(at_stake, [&](std::size_t domain) {
    const auto before = left_.find(domain);
    return before == left_.end() ? model.evacuate(domain, Failover::Effort::kAllOrNothing).left > 0
                                 : model.evacuate(domain).left > before->second;
  });
  model.add_newcomers(node, -1);
  return harmed != at_stake.end() ? std::optional(*harmed) : std::nullopt;
}

}  // namespace berth

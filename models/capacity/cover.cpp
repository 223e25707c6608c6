#include "models/capacity/cover.h"

namespace berth {

Cover::Cover(const Fleet& start, const Symbol& scope, Filters node_filters)
    : start_(start),
      scope_(scope),
      node_filters_(node_filters),
      now_(start, scope, node_filters),
      ways_(now_.domain_count()) {
  for (std::size_t domain = 0; domain < now_.domain_count(); ++domain) in_doubt_.insert(in_doubt_.end(), domain);
}

void Cover::doubt_those_affected_by(const Fleet& later, NodeId node) {
  in_doubt_.insert(now_.domain_at(node));
  for (auto need = needs_.lower_bound({node, 0}); need != needs_.end() && need->first.first == node; ++need) {
    if (!now_.has_room(node, need->second)) in_doubt_.insert(need->first.second);
  }
  // A hard group's member bars or draws the others, wherever they run.
  later.node(node).consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    const auto& group = consumer->constraints().group;
    if (!group || group->is_soft()) return;
    later.group_counts(group->name)->by_node.for_each([&](NodeId other, std::int64_t /*members*/) {
      in_doubt_.insert(now_.domain_at(other));
    });
  });
}

void Cover::remember(std::size_t domain, const Failover::Evacuation& way) {
  for (const NodeId node : std::exchange(ways_[domain], {})) needs_.erase({node, domain});
  for (const auto& [evacuee, node] : way.landings) {
    const auto [need, is_new] = needs_.try_emplace({node, domain}, evacuee->amounts.size());
    if (is_new) ways_[domain].push_back(node);
    std::ranges::transform(need->second, evacuee->amounts, need->second.begin(), std::plus());
  }
}

// True also for a domain that had none at the start.
bool Cover::finds_way_out(std::size_t domain) {
  using enum Failover::Effort;
  if (left_before_.contains(domain)) return true;
  Failover::Evacuation way = now_.evacuate(domain, kFirstFit);
  if (way.left > 0) {
    if (!before_) before_.emplace(start_, scope_, node_filters_);
    if (!covered_before_.contains(domain) && before_->evacuate(domain, kAllOrNothing).left > 0) {
      left_before_[domain] = before_->evacuate(domain, kFirstFit).left;
      return true;
    }
    covered_before_.insert(domain);
    now_.sort_targets();
    way = now_.evacuate(domain, kAllOrNothing);
  }
  if (way.left == 0) remember(domain, way);
  return way.left == 0;
}

bool Cover::is_kept(const Fleet& later, std::span<const NodeId> off) {
  std::vector<NodeId> changed = now_.follow(later);
  const std::set<NodeId> was_off = std::exchange(off_, {off.begin(), off.end()});
  std::ranges::set_symmetric_difference(was_off, off_, std::back_inserter(changed));
  for (const NodeId node : changed) now_.set_switched_off(node, off_.contains(node));
  for (const NodeId node : changed) doubt_those_affected_by(later, node);
  for (; !in_doubt_.empty(); in_doubt_.erase(in_doubt_.begin())) {
    if (!finds_way_out(*in_doubt_.begin())) return false;
  }
  if (off.empty() || left_before_.empty()) return true;
  now_.sort_targets();
  std::int64_t more_left = 0;
  for (const auto& [domain, before] : left_before_)
    more_left += now_.evacuate(domain, Failover::Effort::kFirstFit).left - before;
  return more_left <= 0;
}

}  // namespace berth

#include "models/capacity/cover.h"

namespace berth {

Cover::Cover(const Fleet& start, const Symbol& scope, Filters node_filters)
    : start_(start), scope_(scope), node_filters_(node_filters), now_(start, scope, node_filters) {}

// True also for a domain that had none at the start.
bool Cover::finds_way_out(std::size_t domain) {
  using enum Failover::Effort;
  if (left_before_.contains(domain)) return true;
  Failover::Evacuation way = now_.model.evacuate(domain, kFirstFit);
  if (way.left > 0) {
    if (!before_) before_.emplace(start_, scope_, node_filters_);
    if (!covered_before_.contains(domain) && before_->evacuate(domain, kAllOrNothing).left > 0) {
      left_before_[domain] = before_->evacuate(domain, kFirstFit).left;
      return true;
    }
    covered_before_.insert(domain);
    now_.model.sort_targets();
    way = now_.model.evacuate(domain, kAllOrNothing);
  }
  if (way.left == 0) now_.remember(domain, way);
  return way.left == 0;
}

bool Cover::is_kept(const Fleet& later, std::span<const NodeId> off) {
  std::vector<NodeId> changed = now_.model.follow(later);
  const std::set<NodeId> was_off = std::exchange(off_, {off.begin(), off.end()});
  std::ranges::set_symmetric_difference(was_off, off_, std::back_inserter(changed));
  for (const NodeId node : changed) now_.model.set_switched_off(node, off_.contains(node));
  for (const NodeId node : changed) now_.doubt_those_affected_by(later, node);
  for (; !now_.in_doubt.empty(); now_.in_doubt.erase(now_.in_doubt.begin())) {
    if (!finds_way_out(*now_.in_doubt.begin())) return false;
  }
  if (off.empty() || left_before_.empty()) return true;
  now_.model.sort_targets();
  std::int64_t more_left = 0;
  for (const auto& [domain, before] : left_before_)
    more_left += now_.model.evacuate(domain, Failover::Effort::kFirstFit).left - before;
  return more_left <= 0;
}

}  // namespace berth

#include "models/capacity/ways_out.h"

namespace berth {

WaysOut::WaysOut(const Fleet& start, const Symbol& scope, Filters node_filters)
    : model(start, scope, node_filters), ways_(model.domain_count()) {
  doubt_all();
}

void WaysOut::doubt_all() {
  for (std::size_t domain = 0; domain < model.domain_count(); ++domain) in_doubt.insert(in_doubt.end(), domain);
}

std::vector<std::size_t> WaysOut::spoilt_on(NodeId node) const {
  std::vector<std::size_t> domains;
  for (auto need = needs_.lower_bound({node, 0}); need != needs_.end() && need->first.first == node; ++need) {
    if (!model.has_room(node, need->second)) domains.push_back(need->first.second);
  }
  return domains;
}

std::span<const std::int64_t> WaysOut::taken_of(NodeId node, std::size_t domain) const {
  const auto need = needs_.find({node, domain});
  return need != needs_.end() ? need->second : std::span<const std::int64_t>();
}

void WaysOut::doubt_those_affected_by(const Fleet& later, NodeId node) {
  in_doubt.insert(model.domain_at(node));
  for (const std::size_t domain : spoilt_on(node)) in_doubt.insert(domain);
  // A hard group's member bars or draws the others, wherever they run.
  later.node(node).consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    const auto& group = consumer->constraints().group;
    if (!group || group->is_soft()) return;
    later.group_counts(group->name)->by_node.for_each([&](NodeId other, std::int64_t /*members*/) {
      in_doubt.insert(model.domain_at(other));
    });
  });
}

void WaysOut::remember(std::size_t domain, const Failover::Evacuation& way) {
  for (const NodeId node : std::exchange(ways_[domain], {})) needs_.erase({node, domain});
  for (const auto& [evacuee, node] : way.landings) {
    const auto [need, is_new] = needs_.try_emplace({node, domain}, evacuee->amounts.size());
    if (is_new) ways_[domain].push_back(node);
    std::ranges::transform(need->second, evacuee->amounts, need->second.begin(), std::plus());
  }
}

}  // namespace berth

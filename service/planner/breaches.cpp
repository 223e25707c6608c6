#include "service/planner/breaches.h"

#include "base/text.h"
#include "core/group_layout.h"
#include "service/scheduler/moves.h"

namespace berth {

bool enforces(const Chain& chain, std::string_view filter) {
  return std::ranges::count(chain.filters, filter, &Chain::FilterStep::name) > 0;
}

std::string misplacement(const Fleet& fleet, const Chain& chain, const Consumer& consumer, const Node& node) {
  const Constraints& wanted = consumer.constraints();
  if (!wanted.zone.empty() && wanted.zone != node.root().zone && enforces(chain, "zone"))
    return "its node is not in the zone " + quote(wanted.zone.text());
  for (const Symbol& trait : wanted.required) {
    const auto has = [&](const auto& provider) { return provider->has_trait(trait); };
    const auto holds_from = [&](const Allocation& held) { return has(fleet.provider(held.provider)); };
    if (!std::ranges::any_of(node.providers, has) && !std::ranges::any_of(consumer.allocations, holds_from) &&
        enforces(chain, "traits"))
      return fmt::format("its node lacks the trait {}", trait.text());
  }
  for (const Symbol& trait : wanted.forbidden) {
    // Nova forbids this one to every request, and closing a node does not ask for it to be emptied.
    if (trait != kDisabledTrait && node.root().has_trait(trait) && enforces(chain, "traits"))
      return fmt::format("its node has the forbidden trait {}", trait.text());
  }
  return {};
}

double share_of_overfill(const Node& node, const Consumer& consumer) {
  double share = 0;
  for (const auto& [uuid, resource, amount] : consumer.allocations) {
    const Provider* provider = node.provider(uuid);
    const Inventory* inventory = provider != nullptr ? provider->inventory(resource) : nullptr;
    const std::int64_t beyond = inventory != nullptr ? inventory->used - inventory->capacity() : 0;
    if (beyond > 0) share += std::min(static_cast<double>(amount) / static_cast<double>(beyond), 1.0);
  }
  return share;
}

bool is_overfull(const Node& node) {
  return std::ranges::any_of(node.providers, [](const auto& provider) {
    return std::ranges::any_of(provider->inventories,
                               [](const Inventory& each) { return each.used > 0 && each.used > each.capacity(); });
  });
}

std::vector<std::vector<Cow<Consumer>>> members_by_domain(const Fleet& fleet, const Group& group) {
  std::map<Domain, std::vector<Cow<Consumer>>> by_domain;
  for (const Consumer* member : fleet.group_members(group.name)) {
    if (member->constraints().stands_in_for) continue;
    const NodeId node = member->move ? node_holding(fleet, member->move->target).id : home_of(fleet, *member);
    by_domain[domain_of(fleet, group, node)].push_back(*fleet.consumers().find(member->uuid));
  }
  std::vector<std::vector<Cow<Consumer>>> domains;
  for (auto& [domain, members] : by_domain) domains.push_back(std::move(members));
  return domains;
}

LimitCheck::LimitCheck(const Fleet& fleet, const Chain& chain)
    : question_{fleet, nobody_, chain.indexes, false},
      model_(fleet, chain.indexes),
      checks_slowdown_(enforces(chain, "complementarity")) {
  if (enforces(chain, "qoe_threshold") && QoeForecast::applies(question_)) qoe_.emplace(question_);
}

float LimitCheck::overshoot(const Node& node, const Occupant& occupant) {
  constexpr float kRounding = 1e-5F;
  const Limits& limits = occupant.cohort.limits;
  float beyond = 0;
  if (limits.max_slowdown > 0 && checks_slowdown_)
    beyond = (model_.of_resident(node, occupant).value / limits.max_slowdown) - 1 - kRounding;
  if (const auto effect = limits.min_qoe > 0 && qoe_ ? qoe_->on_resident(node, occupant) : std::nullopt;
      effect && effect->source != QoeSource::kAverage) {
    beyond = std::max(beyond, effect->objective.shortfall(effect->before));
  }
  return std::max(beyond, 0.0F);
}

std::pair<std::int64_t, float> LimitCheck::on(const Node& node) {
  std::pair<std::int64_t, float> past;
  if (!question_.fleet.page_of(node.id).guarded()[node.id % kPageRows]) return past;
  for_each_occupant(node, [&](const Occupant& occupant) {
    if (const float beyond = overshoot(node, occupant); beyond > 0) {
      past.first += occupant.cohort.count;
      past.second += beyond * static_cast<float>(occupant.cohort.count);
    }
  });
  return past;
}

bool has_rule_to_mend(const Fleet& fleet, const Chain& chain, const Consumer& consumer) {
  const Node& node = fleet.node(home_of(fleet, consumer));
  if (!misplacement(fleet, chain, consumer, node).empty() || share_of_overfill(node, consumer) > 0) return true;
  if (const auto& group = consumer.constraints().group; group && !group->is_soft()) {
    const GroupLayout layout(fleet, *group);
    const float beside = layout.members_with(fleet, node.id);
    if (group->attracts() ? beside < layout.member_count() : beside > static_cast<float>(group->max_per_domain))
      return true;
  }
  return LimitCheck(fleet, chain).on(node).first > 0;
}

}  // namespace berth

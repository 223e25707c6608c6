#include "service/planner/breaches.h"

#include "base/text.h"
#include "core/group_layout.h"
#include "models/capacity/node_rules.h"
#include "models/capacity/preferences.h"

namespace berth {

Chain rules_of_residents(const Chain& chain) {
  return chain.with_filters([](const Chain::FilterStep& step) {
    return step.filter->keeps() == Keeps::kItsOwnRule && step.filter->reads() != Reads::kNode;
  });
}

std::string why_turned_down(Fleet& fleet, const Chain& rules, const Cow<Consumer>& resident) {
  const NodeId home = home_of(fleet, *resident);
  const Workload workload = resident->workload();
  const Trial trial(fleet, rules, {&resident, 1});
  Mask only{};
  only[home % kPageRows] = 1;
  for (const Miss& miss : trial.weigh(workload, home).misses(fleet.page_of(home), only)) {
    if (miss.filter != Evaluation::kClaimCheck) return fmt::format("without it, its node {}", miss.reason);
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
      checks_slowdown_(chain.keeps(Keeps::kSlowdownLimits)) {
  if (chain.keeps(Keeps::kQoeLimits) && QoeForecast::applies(question_)) qoe_.emplace(question_);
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

std::string broken_rule(const Fleet& fleet, const Chain& chain, const Consumer& consumer) {
  const Node& node = fleet.node(home_of(fleet, consumer));
  if (std::string lack = NodeRules(fleet, chain.node_filters).misplacement(consumer, node); !lack.empty()) return lack;
  if (const auto& group = consumer.constraints().group; group && !group->is_soft()) {
    const GroupLayout layout(fleet, *group);
    const float beside = layout.members_with(fleet, node.id);
    if (group->attracts() && beside < layout.member_count()) return "it is apart from its group " + quote(group->name);
    if (!group->attracts() && beside > static_cast<float>(group->max_per_domain))
      return "it is beside too many of its group " + quote(group->name);
  }
  if (share_of_overfill(node, consumer) > 0) return "its node holds more than its capacity";
  if (is_past_its_memory(node)) return std::string(kPastItsMemory);
  if (const Chain rules = rules_of_residents(chain); !rules.filters.empty()) {
    Fleet copy = fleet;
    if (std::string why = why_turned_down(copy, rules, *fleet.consumers().find(consumer.uuid)); !why.empty())
      return why;
  }
  LimitCheck limits(fleet, chain);
  if (limits.on(node).first == 0)
    return preferred_traits_lacked(consumer.constraints(), node) > 0 ? "its node lacks a trait that it prefers" : "";
  const bool suffers = limits.overshoot(node, occupant_of(fleet, consumer, fleet.residences(consumer).front())) > 0;
  return suffers ? "it is past its own limit" : "a neighbour that it slows is past its own limit";
}

}  // namespace berth

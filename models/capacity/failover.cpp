#include "models/capacity/failover.h"

#include <numeric>

#include "base/cancellation.h"
#include "models/capacity/packer.h"

namespace berth {
namespace {

const Constraints kNoRules;

bool narrows_nodes(const Constraints& rules) {
  return !rules.required.empty() || !rules.forbidden.empty() || !rules.zone.empty() || !rules.tree.groups.empty();
}

bool binds(const Constraints& rules) { return narrows_nodes(rules) || (rules.group && !rules.group->is_soft()); }

bool suits(const Node& node, const Constraints& rules) {
  const auto has = [&](const Symbol& trait) {
    return std::ranges::any_of(node.providers, [&](const auto& provider) { return provider->has_trait(trait); });
  };
  return std::ranges::all_of(rules.required, has) && !overlap(rules.forbidden, node.root().traits) &&
         (rules.zone.empty() || rules.zone == node.root().zone) &&
         std::ranges::all_of(rules.tree.groups, [&](const RequestGroup& group) {
           return !group.suffix.empty() || group.aggregates.is_met_by(node.root().aggregates);
         });
}

}  // namespace

Failover::Failover(const Fleet& fleet, const Symbol& scope)
    : fleet_(&fleet),
      scope_{.scope = scope},
      is_open_(fleet.pages().size() * kPageRows),
      domain_at_(is_open_.size()),
      newcomers_(is_open_.size()) {
  std::map<std::uint32_t, std::size_t> by_label;
  fleet.for_each_node([&](const Node& node) {
    const std::uint32_t label = domain_of(fleet, scope_, node.id).first;
    domain_at_[node.id] = label == 0 ? domains_.size() : by_label.try_emplace(label, domains_.size()).first->second;
    (domain_at_[node.id] == domains_.size() ? domains_.emplace_back() : domains_[domain_at_[node.id]])
        .push_back(node.id);
    is_open_[node.id] = node.is_open() ? 1 : 0;
    for (const auto& provider : node.providers) {
      for (const Inventory& inventory : provider->inventories) {
        if (std::ranges::count(resources_, inventory.resource) == 0 && !fleet.is_shared(inventory.resource))
          resources_.push_back(inventory.resource);
      }
    }
  });
  residents_.resize(domains_.size());
  free_.resize(is_open_.size() * width());
  largest_unit_.resize(free_.size());
  weights_.resize(width());
  std::vector<double> spare(width(), 1);
  fleet.for_each_node([&](const Node& node) {
    for (const auto& provider : node.providers) {
      for (const Inventory& inventory : provider->inventories) {
        const auto at =
            static_cast<std::size_t>(std::ranges::find(resources_, inventory.resource) - resources_.begin());
        if (at == resources_.size()) continue;
        free_on(node.id)[at] += std::max<std::int64_t>(inventory.free(), 0);
        largest_unit_[(node.id * width()) + at] += inventory.max_unit;
        spare[at] += static_cast<double>(std::max<std::int64_t>(inventory.free(), 0));
      }
    }
    free_on(node.id)[resources_.size()] = largest_unit_[(node.id * width()) + resources_.size()] = kMaxAmount;
  });
  for (std::size_t at = 0; at < resources_.size(); ++at) weights_[at] = 1 / spare[at];
}

std::string Failover::name_of(std::size_t domain) const {
  const Provider& root = fleet_->node(domains_[domain].front()).root();
  const Symbol value = scope_.scope.text() == "zone" ? root.zone : root.label(scope_.scope);
  return value.empty() ? root.name : std::string(value.text());
}

std::vector<std::int64_t> Failover::amounts_of(const std::vector<Amount>& resources) const {
  std::vector<std::int64_t> amounts(width());
  for (const auto& [resource, amount] : resources) {
    const auto found = std::ranges::find(resources_, resource);
    if (found != resources_.end()) amounts[found - resources_.begin()] += amount;
  }
  return amounts;
}

// Those with rules first, and then the largest.
const std::vector<Failover::Evacuee>& Failover::residents_of(std::size_t domain) {
  if (residents_[domain]) return *residents_[domain];
  std::vector<Evacuee>& found = residents_[domain].emplace();
  for (const NodeId id : domains_[domain]) {
    const Node& node = fleet_->node(id);
    if (node.cohorts.empty()) continue;
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      const Constraints& rules = consumer->constraints();
      const auto& held = consumer->move ? consumer->move->source : consumer->allocations;
      const auto is_here = [&](const Allocation& each) { return node.provider(each.provider) != nullptr; };
      const bool runs_here =
          std::ranges::all_of(held, is_here) || fleet_->residences(Consumer{.allocations = held}).front().node == id;
      if (runs_here && !rules.stands_in_for)
        found.push_back({consumer.get(), binds(rules) ? &rules : &kNoRules, amounts_of(sum_by_resource(held))});
    });
  }
  std::ranges::sort(found, std::greater(), [&](const Evacuee& each) {
    return std::pair(each.rules != &kNoRules,
                     std::inner_product(weights_.begin(), weights_.end(), each.amounts.begin(), 0.0));
  });
  return found;
}

// By the scarcest of a node's common resources, so that first fit seldom goes far.
void Failover::sort_targets() {
  std::vector<std::pair<double, NodeId>> ranked;
  fleet_->for_each_node([&](const Node& node) {
    double room = INFINITY;
    for (std::size_t at = 0; at < resources_.size(); ++at) {
      if (largest_unit_[(node.id * width()) + at] > 0 && !is_device_class(resources_[at]))
        room = std::min(room, static_cast<double>(free_on(node.id)[at]) * weights_[at]);
    }
    if (node.is_open()) ranked.emplace_back(free_on(node.id)[resources_.size()] > 0 ? -room : -room / 1e9, node.id);
  });
  std::ranges::sort(ranked);
  roomiest_first_.clear();
  for (const auto& [room, id] : ranked) roomiest_first_.push_back(id);
  targets_.clear();
  is_sorted_ = true;
}

const std::vector<NodeId>& Failover::targets_for(const Constraints& rules) {
  if (!narrows_nodes(rules)) return roomiest_first_;
  const auto known = std::ranges::find_if(targets_, [&](const auto& entry) {
    const Constraints& other = *entry.first;
    return other.zone == rules.zone && other.required == rules.required && other.forbidden == rules.forbidden &&
           other.tree == rules.tree;
  });
  if (known != targets_.end()) return known->second;
  std::vector<NodeId>& nodes = targets_.emplace_back(&rules, std::vector<NodeId>()).second;
  std::ranges::copy_if(roomiest_first_, std::back_inserter(nodes),
                       [&](NodeId id) { return suits(fleet_->node(id), rules); });
  return nodes;
}

Failover::Members& Failover::members_of(const Group& group) {
  const auto [known, is_new] = members_.try_emplace(group.name);
  if (!is_new) return known->second;
  for (const Consumer* member : fleet_->group_members(group.name)) {
    if (!member->constraints().stands_in_for)
      ++known->second[domain_of(
          *fleet_, group,
          fleet_->residences(member->move ? Consumer{.allocations = member->move->source} : *member).front().node)];
  }
  return known->second;
}

Failover::Evacuation Failover::evacuate(std::size_t domain) {
  throw_if_cancelled();
  if (!is_sorted_) sort_targets();
  std::vector<const Evacuee*> evacuees;
  std::vector<std::tuple<Members*, Domain, std::int64_t>> lifted;
  const auto lift = [&](const Evacuee& evacuee, NodeId home, std::int64_t count) {
    const auto& group = evacuee.rules->group;
    if (!group || group->is_soft() || count == 0) return;
    const auto& [members, where, number] =
        lifted.emplace_back(&members_of(*group), domain_of(*fleet_, *group, home), count);
    (*members)[where] -= number;
    if ((*members)[where] == 0) members->erase(where);
  };
  for (const Evacuee& each : residents_of(domain)) {
    evacuees.push_back(&each);
    const Consumer& consumer = *each.consumer;
    if (each.rules->group)
      lift(each,
           fleet_->residences(consumer.move ? Consumer{.allocations = consumer.move->source} : consumer).front().node,
           1);
  }
  newcomer_.count = 0;
  for (const NodeId node : domains_[domain]) {
    newcomer_.count += newcomers_[node];
    if (newcomers_[node] > 0) lift(newcomer_, node, newcomers_[node]);
  }
  if (newcomer_.count > 0) {
    const auto size = [&](const Evacuee* each) {
      return std::inner_product(weights_.begin(), weights_.end(), each->amounts.begin(), 0.0);
    };
    const auto is_easier = [&](const Evacuee* each) {
      return std::pair(each->rules != &kNoRules, size(each)) <
             std::pair(newcomer_.rules != &kNoRules, size(&newcomer_));
    };
    evacuees.insert(std::ranges::find_if(evacuees, is_easier), &newcomer_);
  }
  Evacuation found = Packer(*this, domain, std::move(evacuees)).run();
  for (const auto& [members, where, count] : lifted) (*members)[where] += count;
  has_doubt_ = has_doubt_ || !found.is_certain;
  return found;
}

std::int64_t Failover::left_in_all() {
  std::int64_t left = 0;
  for (std::size_t domain = 0; domain < domains_.size(); ++domain) left += evacuate(domain).left;
  return left;
}

bool Failover::holds() {
  sort_targets();
  for (std::size_t step = 0; step < domains_.size(); ++step, weakest_ = (weakest_ + 1) % domains_.size()) {
    if (evacuate(weakest_).left > 0) return false;
  }
  return true;
}

void Failover::expect(const Workload& newcomer, const std::vector<std::int64_t>& most) {
  newcomer_ = {nullptr, binds(newcomer.constraints) ? &newcomer.constraints : &kNoRules,
               amounts_of(newcomer.resources)};
  newcomer_.amounts.back() = 1;
  for (NodeId node = 0; node < most.size(); ++node) free_on(node)[resources_.size()] = most[node];
}

void Failover::add_newcomers(NodeId node, std::int64_t count) {
  if (count == 0) return;
  newcomers_[node] += count;
  for (std::size_t at = 0; at < width(); ++at) free_on(node)[at] -= count * newcomer_.amounts[at];
  if (const auto& group = newcomer_.rules->group; group && !group->is_soft()) {
    Members& members = members_of(*group);
    const Domain domain = domain_of(*fleet_, *group, node);
    members[domain] += count;
    if (members[domain] == 0) members.erase(domain);
  }
}

std::optional<std::size_t> Failover::harmed_by_newcomer(NodeId node) {
  if (left_before_.empty()) {
    relying_on_.resize(is_open_.size());
    for (std::size_t domain = 0; domain < domains_.size(); ++domain) {
      const Evacuation way = evacuate(domain);
      left_before_.push_back(way.left);
      for (const Landing& landing : way.landings) {
        std::vector<std::size_t>& relying = relying_on_[landing.node];
        if (relying.empty() || relying.back() != domain) relying.push_back(domain);
      }
    }
  }
  std::vector<std::size_t> at_stake{domain_at_[node]};
  // A group's new member bars, or draws, its whole rack.
  if (const auto& group = newcomer_.rules->group; group && !group->is_soft()) {
    for (const Consumer* member : fleet_->group_members(group->name))
      at_stake.push_back(domain_at_[fleet_->residences(*member).front().node]);
  }
  at_stake.insert(at_stake.end(), relying_on_[node].begin(), relying_on_[node].end());
  add_newcomers(node, 1);
  const auto harmed =
      std::ranges::find_if(at_stake, [&](std::size_t domain) { return evacuate(domain).left > left_before_[domain]; });
  add_newcomers(node, -1);
  return harmed != at_stake.end() ? std::optional(*harmed) : std::nullopt;
}

}  // namespace berth

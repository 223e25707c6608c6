#include "models/capacity/failover.h"

#include <numeric>

#include "base/cancellation.h"
#include "models/capacity/packer.h"

namespace berth {
namespace {

const Group* hard_group(const Constraints& rules) {
  return rules.group && !rules.group->is_soft() ? &*rules.group : nullptr;
}

}  // namespace

std::string domain_name(const Node& node, const Symbol& scope) {
  const Provider& root = node.root();
  const Symbol value = scope.text() == "zone" ? root.zone : root.label(scope);
  return value.empty() ? root.name : std::string(value.text());
}

Failover::Failover(const Fleet& fleet, const Symbol& scope, Filters node_filters)
    : fleet_(fleet),
      scope_{.scope = scope},
      rules_(fleet, node_filters),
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
    if (is_open_[node.id] == 0 && node.is_down()) with_down_nodes_.insert(domain_at_[node.id]);
    for (const auto& provider : node.providers) {
      for (const Inventory& inventory : provider->inventories) {
        if (std::ranges::count(resources_, inventory.resource) == 0 && !fleet.is_shared(inventory.resource))
          resources_.push_back(inventory.resource);
      }
    }
  });
  residents_.resize(domains_.size());
  free_.resize(is_open_.size() * width());
  free_at_rest_.resize(free_.size());
  largest_unit_.resize(free_.size());
  weights_.resize(width());
  std::vector<double> spare(width(), 1);
  fleet.for_each_node([&](const Node& node) {
    count_free(node);
    for (std::size_t at = 0; at < resources_.size(); ++at) spare[at] += static_cast<double>(free_on(node.id)[at]);
  });
  for (std::size_t at = 0; at < resources_.size(); ++at) weights_[at] = 1 / spare[at];
}

void Failover::count_free(const Node& node) {
  std::int64_t* free = free_on(node.id);
  std::int64_t* largest = &largest_unit_[node.id * width()];
  for (std::size_t at = 0; at < resources_.size(); ++at) {
    free[at] = largest[at] = 0;
    for (const auto& provider : node.providers) {
      const Inventory* inventory = provider->inventory(resources_[at]);
      if (inventory == nullptr) continue;
      free[at] += std::max<std::int64_t>(inventory->free(), 0);
      largest[at] += inventory->max_unit;
    }
  }
  free[resources_.size()] = largest[resources_.size()] = kMaxAmount;
  std::int64_t* at_rest = &free_at_rest_[node.id * width()];
  has_gained_room_ |= !std::equal(free, free + width(), at_rest, std::less_equal());
  std::copy_n(free, width(), at_rest);
}

std::vector<NodeId> Failover::follow(const Fleet& later) {
  std::vector<NodeId> changed;
  for (std::size_t page = 0; page < later.pages().size(); ++page) {
    const NodePage& was = *fleet_.pages()[page];
    const NodePage& is = *later.pages()[page];
    if (&was == &is) continue;
    for (std::size_t row = 0; (row = next_different(is.present(), was.stamps(), is.stamps(), row)) < kPageRows; ++row)
      changed.push_back(is.first_id() + static_cast<NodeId>(row));
  }
  fleet_ = later;
  has_gained_room_ = false;
  for (const NodeId node : changed) {
    count_free(fleet_.node(node));
    residents_[domain_at_[node]].reset();
  }
  if (has_gained_room_) targets_by_size_.clear();
  members_.clear();
  homeless_.reset();
  work_left_ = kMostWork;
  return changed;
}

bool Failover::has_homeless_changed() {
  std::vector<Uuid> now;
  for (const Evacuee* each : homeless()) now.push_back(each->consumer->uuid);
  std::ranges::sort(now);
  return std::exchange(homeless_before_, now) != now;
}

bool Failover::has_room(NodeId node, std::span<const std::int64_t> amounts) const {
  return is_open_[node] != 0 && std::equal(amounts.begin(), amounts.end(), &free_[node * width()], std::less_equal());
}

std::vector<std::int64_t> Failover::amounts_of(const std::vector<Amount>& resources) const {
  std::vector<std::int64_t> amounts(width());
  for (const auto& [resource, amount] : resources) {
    const auto found = std::ranges::find(resources_, resource);
    if (found != resources_.end()) amounts[found - resources_.begin()] += amount;
  }
  return amounts;
}

// Those with rules are harder to place, and then the larger.
bool Failover::is_harder(const Evacuee& a, const Evacuee& b) const {
  const auto hardness = [this](const Evacuee& each) {
    return std::pair(each.allowed != nullptr || each.group != nullptr,
                     std::inner_product(weights_.begin(), weights_.end(), each.amounts.begin(), 0.0));
  };
  return hardness(a) > hardness(b);
}

NodeId Failover::source_of(const Consumer& consumer) const {
  return node_holding(fleet_, consumer.move ? consumer.move->source : consumer.allocations).id;
}

const std::vector<Failover::Evacuee>& Failover::residents_of(std::size_t domain) {
  if (residents_[domain]) return *residents_[domain];
  std::vector<Evacuee>& found = residents_[domain].emplace();
  for (const NodeId id : domains_[domain]) {
    const Node& node = fleet_.node(id);
    if (node.workload_count() == 0) continue;
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      const auto& held = consumer->move ? consumer->move->source : consumer->allocations;
      const auto is_here = [&](const Allocation& each) { return node.provider(each.provider) != nullptr; };
      if ((!std::ranges::all_of(held, is_here) && source_of(*consumer) != id) || consumer->constraints().stands_in_for)
        return;
      found.push_back({consumer.get(), rules_.allowed(consumer), hard_group(consumer->constraints()),
                       amounts_of(sum_by_resource(held))});
    });
  }
  std::ranges::sort(found, std::bind_front(&Failover::is_harder, this));
  return found;
}

// The workloads of nodes that are down. Those that find no home even now count against their own domain alone.
const std::vector<const Failover::Evacuee*>& Failover::homeless() {
  if (homeless_) return *homeless_;
  if (!is_sorted_) sort_targets();
  std::vector<const Evacuee*>& found = homeless_.emplace();
  for (const std::size_t domain : with_down_nodes_) {
    for (const Evacuee& each : residents_of(domain)) {
      if (fleet_.node(source_of(*each.consumer)).is_down()) found.push_back(&each);
    }
  }
  if (found.empty()) return found;
  std::ranges::stable_sort(found, [this](const Evacuee* a, const Evacuee* b) { return is_harder(*a, *b); });
  const std::vector<const Consumer*> stranded = pack(domains_.size(), found, Effort::kFewestLeft).stranded;
  std::erase_if(found, [&](const Evacuee* each) { return std::ranges::count(stranded, each->consumer) > 0; });
  return found;
}

std::vector<const Failover::Evacuee*> Failover::evacuees_of(std::size_t domain) {
  std::vector<const Evacuee*> evacuees;
  for (const Evacuee& each : residents_of(domain)) evacuees.push_back(&each);
  const std::ptrdiff_t own = std::ssize(evacuees);
  std::ranges::copy_if(homeless(), std::back_inserter(evacuees),
                       [&](const Evacuee* each) { return domain_at_[source_of(*each->consumer)] != domain; });
  std::inplace_merge(evacuees.begin(), evacuees.begin() + own, evacuees.end(),
                     [this](const Evacuee* a, const Evacuee* b) { return is_harder(*a, *b); });
  return evacuees;
}

// By the scarcest of a node's common resources, so that first fit seldom goes far.
void Failover::sort_targets() {
  std::vector<std::pair<double, NodeId>> ranked;
  fleet_.for_each_node([&](const Node& node) {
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
  targets_by_size_.clear();
  work_left_ = kMostWork;
  is_sorted_ = true;
}

const std::vector<NodeId>& Failover::targets_for(const NodeRules::Allowed* allowed) {
  if (allowed == nullptr) return roomiest_first_;
  const auto [known, is_new] = targets_.try_emplace(allowed);
  if (is_new) {
    std::ranges::copy_if(roomiest_first_, std::back_inserter(known->second),
                         [&](NodeId id) { return allowed->contains(id); });
  }
  return known->second;
}

const std::vector<NodeId>& Failover::targets_for(const Evacuee& evacuee) {
  constexpr std::size_t kMostSizes = 256;
  const std::vector<NodeId>& all = targets_for(evacuee.allowed);
  if (all.size() <= kMostNodesOfASmallFleet) return all;
  auto& by_size = targets_by_size_[evacuee.allowed];
  if (const auto known = by_size.find(evacuee.amounts); known != by_size.end()) return known->second;
  if (by_size.size() == kMostSizes) return all;
  std::vector<NodeId>& fitting = by_size[evacuee.amounts];
  std::ranges::copy_if(all, std::back_inserter(fitting), [&](NodeId id) {
    return std::equal(evacuee.amounts.begin(), evacuee.amounts.end(), &free_at_rest_[id * width()], std::less_equal());
  });
  return fitting;
}

Failover::Members& Failover::members_of(const Group& group) {
  const auto [known, is_new] = members_.try_emplace(group.name);
  if (!is_new) return known->second;
  for (const Consumer* member : fleet_.group_members(group.name)) {
    if (!member->constraints().stands_in_for) ++known->second[domain_of(fleet_, group, source_of(*member))];
  }
  return known->second;
}

// While evacuees are placed anew, their groups do not count them on their old nodes.
Failover::Evacuation Failover::pack(std::size_t domain, std::vector<const Evacuee*> evacuees, Effort effort) {
  std::vector<std::tuple<Members*, Domain, std::int64_t>> lifted;
  const auto lift = [&](const Group& group, NodeId home, std::int64_t count) {
    if (count == 0) return;
    const auto& [members, where, number] =
        lifted.emplace_back(&members_of(group), domain_of(fleet_, group, home), count);
    (*members)[where] -= number;
    if ((*members)[where] == 0) members->erase(where);
  };
  for (const Evacuee* each : evacuees) {
    if (each->group == nullptr) continue;
    if (each->consumer != nullptr) {
      lift(*each->group, source_of(*each->consumer), 1);
      continue;
    }
    for (const NodeId node : domains_[domain]) lift(*each->group, node, newcomers_[node]);
  }
  Evacuation found = Packer(*this, domain, std::move(evacuees)).run(effort);
  for (const auto& [members, where, count] : lifted) (*members)[where] += count;
  return found;
}

Failover::Evacuation Failover::evacuate(std::size_t domain, Effort effort) {
  throw_if_cancelled();
  std::vector<const Evacuee*> evacuees = evacuees_of(domain);
  newcomer_.count = 0;
  for (const NodeId node : domains_[domain]) newcomer_.count += newcomers_[node];
  if (newcomer_.count > 0) {
    const auto is_easier = [&](const Evacuee* each) { return is_harder(newcomer_, *each); };
    evacuees.insert(std::ranges::find_if(evacuees, is_easier), &newcomer_);
  }
  return pack(domain, std::move(evacuees), effort);
}

std::int64_t Failover::copies_in(std::span<const std::int64_t> amounts) const {
  std::int64_t copies = kMaxAmount;
  for (std::size_t at = 0; at < resources_.size(); ++at) {
    if (newcomer_.amounts[at] > 0) copies = std::min(copies, amounts[at] / newcomer_.amounts[at]);
  }
  return copies;
}

void Failover::name_newcomer(const Workload& newcomer) {
  newcomer_ = {nullptr, rules_.allowed(newcomer), hard_group(newcomer.constraints), amounts_of(newcomer.resources)};
  newcomer_.amounts.back() = 1;
  homeless();  // Those that can find a home now must still find one once the newcomers are there.
}

void Failover::expect(const Workload& newcomer, const std::vector<std::int64_t>& most) {
  name_newcomer(newcomer);
  spare_.assign(width(), 0);
  for (NodeId node = 0; node < most.size(); ++node) {
    free_on(node)[resources_.size()] = most[node];
    if (is_open_[node] == 0) continue;
    std::transform(spare_.begin(), spare_.end() - 1, free_on(node), spare_.begin(), std::plus());
    spare_.back() += copies_in({free_on(node), width()});
  }
  sort_targets();
}

// By the sums of the amounts, and by places: a resident as large as several newcomers takes as many places.
std::int64_t Failover::most_newcomers_without(std::size_t domain) {
  std::vector<std::int64_t> left = spare_;
  const auto take = [&](std::span<const std::int64_t> amounts) {
    std::transform(left.begin(), left.end() - 1, amounts.begin(), left.begin(), std::minus());
    left.back() -= copies_in(amounts);
  };
  for (const NodeId node : domains_[domain]) {
    if (is_open_[node] != 0) take({free_on(node), width()});
  }
  for (const Evacuee* each : evacuees_of(domain)) take(each->amounts);
  const auto is_asked_for = [](std::int64_t amount) { return amount > 0; };
  if (std::none_of(newcomer_.amounts.begin(), newcomer_.amounts.end() - 1, is_asked_for)) return INT64_MAX;
  return std::max<std::int64_t>(std::min(copies_in(left), left.back()), 0);
}

void Failover::occupy(const Evacuee& evacuee, NodeId node, std::int64_t count) {
  std::int64_t* free = free_on(node);
  for (std::size_t at = 0; at < width(); ++at) free[at] -= count * evacuee.amounts[at];
  if (evacuee.group == nullptr) return;
  Members& members = members_of(*evacuee.group);
  const Domain domain = domain_of(fleet_, *evacuee.group, node);
  members[domain] += count;
  if (members[domain] == 0) members.erase(domain);
}

void Failover::add_newcomers(NodeId node, std::int64_t count) {
  if (count == 0) return;
  newcomers_[node] += count;
  occupy(newcomer_, node, count);
}

bool Failover::has_place_for_newcomer(std::size_t domain,
                                      const std::function<std::span<const std::int64_t>(NodeId)>& taken) {
  constexpr std::size_t kMostNodesTried = 64;
  const std::span<const NodeId> targets = targets_for(newcomer_.allowed);
  const auto has_place = [&](NodeId node) {
    if (is_open_[node] == 0 || domain_at_[node] == domain) return false;
    const auto spoken_for = taken(node);
    for (std::size_t at = 0; at < width(); ++at) {
      const std::int64_t left = free_on(node)[at] - (spoken_for.empty() ? 0 : spoken_for[at]);
      if (newcomer_.amounts[at] > std::min(left, largest_unit_[(node * width()) + at])) return false;
    }
    return true;
  };
  return newcomer_.group == nullptr &&
         std::ranges::any_of(targets.first(std::min(targets.size(), kMostNodesTried)), has_place);
}

std::vector<std::size_t> Failover::domains_of_newcomers_group() const {
  std::vector<std::size_t> domains;
  if (newcomer_.group == nullptr) return domains;
  for (const Consumer* member : fleet_.group_members(newcomer_.group->name))
    domains.push_back(domain_at_[source_of(*member)]);
  return domains;
}

}  // namespace berth

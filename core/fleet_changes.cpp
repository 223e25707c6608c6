// Changing a fleet, so that its indexes and columns stay true.
#include "core/fleet.h"

namespace berth {
namespace {

std::uint32_t new_stamp() {
  static std::atomic<std::uint32_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

auto position_of(std::vector<Cow<Provider>>& providers, const Uuid& uuid) {
  return std::ranges::find(providers, uuid, [](const auto& provider) { return provider->uuid; });
}

// Sets each inventory's use from the allocations that its tree holds.
void recount_use(Cow<Provider>& provider, const Node& tree) {
  const auto in_use = [](const Inventory& inventory) { return inventory.used != 0; };
  if (tree.consumers.empty() && std::ranges::none_of(provider->inventories, in_use)) return;
  auto& inventories = provider.edit().inventories;
  for (auto& inventory : inventories) inventory.used = 0;
  tree.consumers.for_each([&](const Uuid&, const Cow<Consumer>& consumer) {
    for (const auto& allocation : consumer->allocations) {
      if (allocation.provider != provider->uuid) continue;
      const auto found = std::ranges::find(inventories, allocation.resource, &Inventory::resource);
      if (found != inventories.end()) found->used += allocation.amount;
    }
  });
}

void count_cohort(std::vector<Cohort>& cohorts, const Cohort& change) {
  const auto found = std::ranges::find_if(cohorts, [&](const Cohort& cohort) {
    return cohort.slot == change.slot && cohort.vcpus == change.vcpus && cohort.limits == change.limits;
  });
  if (found == cohorts.end()) {
    cohorts.push_back(change);
    return;
  }
  found->count += change.count;
  if (found->count == 0) cohorts.erase(found);
}

}  // namespace

void Fleet::apply(const Change& change) {
  std::visit([this](const auto& step) { perform(step); }, change);
}

Node& Fleet::edit_node(NodeId id) {
  NodePage& page = edit_page(id);
  Node& node = page.slot(id % kPageRows).edit();
  page.block_stamps_[id % kPageRows / kBlockRows] = page.stamps_[id % kPageRows] = node.stamp = new_stamp();
  node.summary.forget();
  return node;
}

void Fleet::count_sharing(const Provider& provider, int sign) {
  if (!provider.has_trait(kSharingTrait)) return;
  sign > 0 ? sharing_.set(provider.uuid, {}) : sharing_.erase(provider.uuid);
  for (const auto& inventory : provider.inventories) {
    const std::int64_t* before = shared_offers_.find(inventory.resource);
    const std::int64_t offers = (before != nullptr ? *before : 0) + sign;
    offers > 0 ? shared_offers_.set(inventory.resource, offers) : shared_offers_.erase(inventory.resource);
  }
}

Provider& Fleet::edit_provider(NodeId id, const Uuid& uuid) {
  return position_of(edit_node(id).providers, uuid)->edit();
}

NodeId Fleet::open_node() {
  NodeId id = node_limit_;
  free_ids_.scan_from(NodeId{0}, [&](NodeId free, std::monostate) {
    id = free;
    return false;
  });
  free_ids_.erase(id);
  node_limit_ = std::max(node_limit_, id + 1);
  if (id / kPageRows == pages_.size()) pages_.emplace_back().edit().first_id_ = id;
  edit_node(id).id = id;
  return id;
}

void Fleet::attach(Cow<Provider> provider) {
  const NodeId id = provider->parent ? id_of(*provider->parent) : open_node();
  trees_.set(provider->uuid, id);
  provider_names_.set(provider->name, provider->uuid);
  count_sharing(*provider, 1);
  recount_use(provider, node(id));
  recount_held(provider);
  edit_node(id).providers.push_back(std::move(provider));
  refresh_facts(id);
}

void Fleet::detach(const Uuid& provider) {
  const NodeId id = id_of(provider);
  auto& providers = edit_node(id).providers;
  const auto position = position_of(providers, provider);
  provider_names_.erase((*position)->name);
  count_sharing(**position, -1);
  trees_.erase(provider);
  providers.erase(position);
  if (providers.empty()) {
    edit_page(id).slot(id % kPageRows) = {};
    free_ids_.set(id, {});
    ++nodes_removed_;
  }
  refresh_facts(id);
}

// Lifts the subtree and the old tree's consumers out, then puts them back, so that every count follows by itself.
void Fleet::reparent(const Cow<Provider>& provider) {
  const Node old_tree = node(id_of(provider->uuid));
  std::vector<Cow<Provider>> subtree{provider};
  for (const auto& member : old_tree.providers) {
    if (member->parent && position_of(subtree, *member->parent) != subtree.end()) subtree.push_back(member);
  }
  old_tree.consumers.for_each([this](const Uuid&, const Cow<Consumer>& consumer) { count(consumer, -1); });
  for (std::size_t at = subtree.size(); at-- > 0;) detach(subtree[at]->uuid);
  for (const auto& member : subtree) attach(member);
  old_tree.consumers.for_each([this](const Uuid&, const Cow<Consumer>& consumer) { count(consumer, 1); });
}

void Fleet::perform(const PutProvider& change) {
  Cow<Provider> next = change.provider;
  const Provider* old = provider(next->uuid);
  if (old == nullptr) {
    attach(std::move(next));
    return;
  }
  if (old->parent != next->parent) {
    reparent(next);
    return;
  }
  if (old->name != next->name) {
    provider_names_.erase(old->name);
    provider_names_.set(next->name, next->uuid);
  }
  const NodeId id = id_of(next->uuid);
  count_sharing(*old, -1);
  count_sharing(*next, 1);
  recount_use(next, node(id));
  recount_held(next);
  *position_of(edit_node(id).providers, next->uuid) = next;
  refresh_facts(id);
}

void Fleet::perform(const TouchProvider& change) {
  Provider& provider = edit_provider(id_of(change.uuid), change.uuid);
  provider.generation = change.generation;
  provider.updated_at = change.updated_at;
}

void Fleet::perform(const DropProvider& change) { detach(change.uuid); }

ClassSlot Fleet::count_class(const Consumer& consumer, int sign) {
  ClassSlot slot = slot_of(consumer);
  auto& census = census_.edit();
  if (slot == census.size()) {
    const auto free = static_cast<ClassSlot>(std::ranges::find(census, 0, &CensusEntry::count) - census.begin());
    const bool is_plain = consumer.measured_levels && free >= kMostSlotsWithLevels;
    if (is_plain) {
      in_plain_slots_.set(consumer.uuid, {});
      slot = slot_of(consumer);
    }
    if (slot == census.size()) {
      slot = free;
      if (slot == census.size()) census.emplace_back();
      const auto* declared = classes_.find(consumer.workload_class);
      census[slot] = {consumer.workload_class, declared != nullptr ? *declared : Cow<WorkloadClass>(), 0,
                      is_plain ? std::nullopt : consumer.measured_levels};
    }
  }
  if (sign < 0) in_plain_slots_.erase(consumer.uuid);
  census[slot].count += sign;
  const bool opens_or_closes = census[slot].count == 0 || census[slot].settled_count == 0;
  if (census[slot].count == 0) census[slot] = {};
  while (!census.empty() && census.back().count == 0) census.pop_back();
  constexpr std::size_t kSteps = 64;
  if (opens_or_closes || consumers_.size() <= kMostCountedExactly ||
      ++unsettled_changes_ * kSteps > consumers_.size()) {
    for (CensusEntry& entry : census) entry.settled_count = entry.count;
    unsettled_changes_ = 0;
    census_stamp_ = new_stamp();
  }
  return slot;
}

void Fleet::count_on_nodes(const Cow<Consumer>& consumer, ClassSlot slot, int sign, std::vector<NodeId>& trees) {
  const Uuid* last_provider = nullptr;
  NodeId id = 0;
  for (const auto& allocation : consumer->allocations) {
    if (last_provider == nullptr || *last_provider != allocation.provider) {
      last_provider = &allocation.provider;
      id = id_of(allocation.provider);
      auto& held = edit_node(id).consumers;
      sign > 0 ? held.set(consumer->uuid, consumer) : held.erase(consumer->uuid);
      if (std::ranges::find(trees, id) == trees.end()) trees.push_back(id);
    }
    auto& inventories = edit_provider(id, allocation.provider).inventories;
    const auto found = std::ranges::find(inventories, allocation.resource, &Inventory::resource);
    if (found != inventories.end()) found->used += sign * allocation.amount;
  }
  for (const auto& home : residences(*consumer)) {
    Node& node = edit_node(home.node);
    const Cohort change{slot, home.vcpus, consumer->constraints().limits, sign};
    if (consumer->constraints().stopped) {
      node.stopped_count += sign;
    } else {
      count_cohort(node.cohorts, change);
      if (node.demand) count_tenant(node, *consumer, change);
    }
    if (const auto& group = consumer->constraints().group) count_member(group->name, home.node, sign);
  }
}

void Fleet::count_member(const std::string& group, NodeId node, int sign) {
  const GroupCounts* known = group_counts(group);
  GroupCounts counts = known != nullptr ? *known : GroupCounts();
  const std::int64_t* before = counts.by_node.find(node);
  const std::int64_t members = (before != nullptr ? *before : 0) + sign;
  members > 0 ? counts.by_node.set(node, members) : counts.by_node.erase(node);
  counts.total += sign;
  counts.total > 0 ? group_counts_.set(group, Cow(std::move(counts))) : group_counts_.erase(group);
}

void Fleet::refresh_use(std::span<const NodeId> trees) {
  for (const NodeId id : trees) {
    edit_page(id).refresh_use(id % kPageRows);
    refresh_demand(id);
  }
}

// The background load is a share of the cores, which may have changed.
void Fleet::refresh_facts(NodeId id) {
  edit_page(id).refresh_facts(id % kPageRows);
  const Node* node = page_of(id).node(id % kPageRows);
  if (node == nullptr) return refresh_demand(id);
  renew_demand(id, node->demand ? node->demand->evidence : NodeEvidence());
}

void Fleet::count(const Cow<Consumer>& consumer, int sign) {
  std::vector<NodeId> trees;
  count_on_nodes(consumer, count_class(*consumer, sign), sign, trees);
  refresh_use(trees);
}

void Fleet::index(const Cow<Consumer>& consumer) {
  consumers_.set(consumer->uuid, consumer);
  if (!consumer->name.empty()) consumer_names_.set(consumer->name, consumer->uuid);
  if (const auto& group = consumer->constraints().group) group_members_.set({group->name, consumer->uuid}, consumer);
}

// Provider by provider, so that a node is fetched from memory and its columns are made once for all its consumers.
void Fleet::add_consumers(std::span<const Cow<Consumer>> consumers) {
  struct Arrival {
    Uuid provider;
    ClassSlot slot = 0;
    const Cow<Consumer>* consumer = nullptr;
  };
  std::vector<Arrival> arrivals;
  arrivals.reserve(consumers.size());
  for (const auto& consumer : consumers) {
    arrivals.push_back({consumer->allocations.front().provider, count_class(*consumer, 1), &consumer});
    index(consumer);
  }
  std::ranges::stable_sort(arrivals, {}, &Arrival::provider);
  constexpr std::size_t kMostStale = 16;
  std::vector<NodeId> trees;
  for (std::size_t at = 0; at < arrivals.size(); ++at) {
    count_on_nodes(*arrivals[at].consumer, arrivals[at].slot, 1, trees);
    if (trees.size() < kMostStale && at + 1 < arrivals.size()) continue;
    refresh_use(trees);
    trees.clear();
  }
}

void Fleet::perform(const PutConsumer& change) {
  perform(DropConsumer{change.consumer->uuid});
  count(change.consumer, 1);
  index(change.consumer);
}

void Fleet::perform(const DropConsumer& change) {
  const auto* found = consumers_.find(change.uuid);
  if (found == nullptr) return;
  const Cow<Consumer> consumer = *found;
  count(consumer, -1);
  consumers_.erase(consumer->uuid);
  consumer_names_.erase(consumer->name);
  if (const auto& group = consumer->constraints().group) group_members_.erase({group->name, consumer->uuid});
}

void Fleet::perform(const PutName& change) {
  if (is_standard_name(change.kind, change.name)) return;  // An older berth stored it as a newer name.
  note_newer_name(change.kind, change.name);
  added_names_[static_cast<std::size_t>(change.kind)].set(change.name, change.updated_at);
}

void Fleet::perform(const DropName& change) { added_names_[static_cast<std::size_t>(change.kind)].erase(change.name); }

void Fleet::perform(const PutMatrix& change) {
  matrices_.set(change.matrix->node_type(), change.matrix);
  rules_stamp_ = new_stamp();
}

void Fleet::perform(const DropMatrix& change) {
  matrices_.erase(change.node_type);
  rules_stamp_ = new_stamp();
}

void Fleet::redeclare(const Symbol& workload_class, const Cow<WorkloadClass>& declared) {
  rules_stamp_ = new_stamp();
  for (auto& entry : census_.edit()) {
    if (entry.count > 0 && entry.name == workload_class) entry.declared = declared;
  }
}

void Fleet::perform(const PutClass& change) {
  classes_.set(change.workload_class->name, change.workload_class);
  redeclare(change.workload_class->name, change.workload_class);
}

void Fleet::perform(const DropClass& change) {
  classes_.erase(change.name);
  redeclare(change.name, {});
}

void Fleet::perform(const PutAggregate& change) {
  aggregates_.set(change.aggregate->uuid, change.aggregate);
  rules_stamp_ = new_stamp();
}

void Fleet::perform(const PutDocument& change) {
  if (change.kind == kHoldDocuments) set_hold(change.key, change.text.get());
  documents_.edit(change.kind).set(change.key, change.text);
}

void Fleet::perform(const DropDocument& change) {
  if (change.kind == kHoldDocuments) set_hold(change.key, nullptr);
  documents_.edit(change.kind).erase(change.key);
}

}  // namespace berth

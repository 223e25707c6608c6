// Reading a fleet. Changing one is in fleet_changes.cpp.
#include "core/fleet.h"

#include <stdexcept>

namespace berth {

Fleet::Fleet() = default;
Fleet::Fleet(const Fleet& other) = default;
Fleet::Fleet(Fleet&& other) noexcept = default;
Fleet& Fleet::operator=(const Fleet& other) = default;
Fleet& Fleet::operator=(Fleet&& other) noexcept = default;
Fleet::~Fleet() = default;

std::optional<NodeId> Fleet::find_tree(const Uuid& provider) const {
  // A claim asks for one provider a dozen times. The hint is checked, so it may come from any fleet.
  thread_local std::pair<Uuid, NodeId> hint;
  if (hint.first == provider && hint.second < node_limit_) {
    const Node* hinted = page_of(hint.second).node(hint.second % kPageRows);
    if (hinted != nullptr && hinted->provider(provider) != nullptr) return hint.second;
  }
  const NodeId* id = trees_.find(provider);
  if (id == nullptr) return std::nullopt;
  hint = {provider, *id};
  return *id;
}

NodeId Fleet::id_of(const Uuid& provider) const {
  const auto id = find_tree(provider);
  if (!id) throw std::logic_error("the ledger has no provider " + provider.text());
  return *id;
}

const Node* Fleet::tree_of(const Uuid& provider) const {
  const auto id = find_tree(provider);
  return id ? &node(*id) : nullptr;
}

const Provider* Fleet::provider(const Uuid& uuid) const {
  const Node* tree = tree_of(uuid);
  return tree != nullptr ? tree->provider(uuid) : nullptr;
}

const Provider* Fleet::provider_named(std::string_view name) const {
  const Uuid* uuid = provider_names_.find(name);
  return uuid != nullptr ? provider(*uuid) : nullptr;
}

const Node* Fleet::find_node(std::string_view name_or_uuid) const {
  const Uuid* named = provider_names_.find(name_or_uuid);
  const auto uuid = named != nullptr ? *named : Uuid::parse(name_or_uuid);
  const Node* tree = uuid ? tree_of(*uuid) : nullptr;
  return tree != nullptr && tree->root().uuid == *uuid ? tree : nullptr;
}

bool Fleet::is_shared(const Symbol& resource) const { return shared_offers_.find(resource) != nullptr; }

const Consumer* Fleet::consumer(const Uuid& uuid) const {
  const auto* found = consumers_.find(uuid);
  return found != nullptr ? found->get() : nullptr;
}

const Consumer* Fleet::find_consumer(std::string_view name_or_uuid) const {
  const Uuid* named = consumer_names_.find(name_or_uuid);
  const auto uuid = named != nullptr ? *named : Uuid::parse(name_or_uuid);
  return uuid ? consumer(*uuid) : nullptr;
}

std::vector<Residence> Fleet::residences(const Consumer& consumer) const {
  std::vector<Residence> homes;
  for (const auto& allocation : consumer.allocations) {
    const auto cpus = cpus_in(allocation.resource, allocation.amount);
    if (cpus == 0 && allocation.resource != kMemoryMb) continue;
    const NodeId id = id_of(allocation.provider);
    const auto found = std::ranges::find(homes, id, &Residence::node);
    (found == homes.end() ? homes.emplace_back(Residence{id}) : *found).vcpus += cpus;
  }
  if (homes.empty()) homes.push_back({id_of(consumer.allocations.front().provider)});
  for (auto& home : homes) home.vcpus = std::max<std::int64_t>(home.vcpus, 1);
  return homes;
}

std::vector<const Consumer*> Fleet::group_members(const std::string& group, std::size_t most) const {
  std::vector<const Consumer*> members;
  group_members_.scan_from(std::pair(group, Uuid()), [&](const auto& key, const Cow<Consumer>& member) {
    if (key.first == group) members.push_back(member.get());
    return key.first == group && members.size() < most;
  });
  return members;
}

const GroupCounts* Fleet::group_counts(const std::string& group) const {
  const auto* found = group_counts_.find(group);
  return found != nullptr ? found->get() : nullptr;
}

bool Fleet::knows(NameKind kind, std::string_view name) const {
  return is_standard_name(kind, name) || added_names(kind).find(name) != nullptr;
}

const SlowdownMatrix* Fleet::matrix_for(const Symbol& node_type) const {
  const auto* found = matrices_.find(node_type);
  if (found == nullptr) found = matrices_.find(kDefaultNodeType);
  return found != nullptr ? found->get() : nullptr;
}

const WorkloadClass* Fleet::declared_class(const Symbol& name) const {
  const auto* found = classes_.find(name);
  return found != nullptr ? found->get() : nullptr;
}

ClassSlot Fleet::slot_of(const Symbol& workload_class, const std::optional<Levels>& measured) const {
  const auto runs = [&](const CensusEntry& entry) {
    return entry.count > 0 && entry.name == workload_class && entry.measured == measured;
  };
  return static_cast<ClassSlot>(std::ranges::find_if(*census_, runs) - census_->begin());
}

ClassSlot Fleet::slot_of(const Consumer& consumer) const {
  const bool is_plain = in_plain_slots_.find(consumer.uuid) != nullptr;
  return slot_of(consumer.workload_class, is_plain ? std::nullopt : consumer.measured_levels);
}

const Fleet::Documents& Fleet::documents(std::string_view kind) const {
  static const Documents none;
  const auto* found = documents_.find(kind);
  return found != nullptr ? *found : none;
}

const std::string* Fleet::document(std::string_view kind, std::string_view key) const {
  const auto* found = documents(kind).find(key);
  return found != nullptr ? found->get() : nullptr;
}

double Fleet::fill(const Symbol& resource) const {
  double used = 0;
  double capacity = 0;
  for (const auto& page : pages_) {
    const auto& columns = page->resource(resource);
    used += columns.page_used;
    capacity += columns.page_capacity;
  }
  return capacity > 0 ? std::clamp(used / capacity, 0.0, 1.0) : 0;
}

}  // namespace berth

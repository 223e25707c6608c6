#include "service/ledger/transaction.h"

#include <map>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "models/nova/tenant_hosts.h"
#include "service/ledger/cloud_records.h"

namespace berth {
namespace {

[[noreturn]] void refuse_allocation(const Uuid& provider, const Symbol& resource, std::string_view why) {
  fail(Fault::kConflict,
       "Unable to allocate inventory: Unable to create allocation for '{}' on resource provider '{}'. The requested "
       "amount would {}.",
       resource.text(), provider.text(), why);
}

const Inventory& inventory_for(const Fleet& fleet, const Uuid& uuid, const Symbol& resource) {
  const Provider* provider = fleet.provider(uuid);
  if (provider == nullptr) invalid("Allocation for resource provider '{}' that does not exist.", uuid.text());
  const Inventory* inventory = provider->inventory(resource);
  if (inventory == nullptr) {
    fail(Fault::kConflict, "Unable to allocate inventory: Inventory for '{}' on resource provider '{}' invalid.",
         resource.text(), uuid.text());
  }
  return *inventory;
}

}  // namespace

void Transaction::record(Change change) {
  if (is_mirrored_) check_against_the_mirror(*fleet_, change);
  events_.describe(*fleet_, change);
  const auto* dropped = std::get_if<DropConsumer>(&change);
  const auto* put = std::get_if<PutConsumer>(&change);
  if (dropped != nullptr || put != nullptr) {
    const auto* old = fleet_->consumers().find(put != nullptr ? put->consumer->uuid : dropped->uuid);
    if (old != nullptr && (!fleet_->documents(kHoldDocuments).empty() || !(*old)->constraints().reservation.empty()))
      displaced_.push_back(*old);
  }
  fleet_->apply(changes_->emplace_back(std::move(change)));
}

void Transaction::ensure_name(NameKind kind, const Symbol& name) {
  if (!fleet_->knows(kind, name.text())) record(PutName{kind, std::string(name.text()), now_});
}

void Transaction::check_parent(const Provider& provider) const {
  for (auto above = provider.parent; above;) {
    if (*above == provider.uuid) invalid("creating loop in the provider tree is not allowed.");
    const Provider* ancestor = fleet_->provider(*above);
    if (ancestor == nullptr) invalid("parent provider UUID does not exist.");
    above = ancestor->parent;
  }
}

// Once a node has left a tenant's aggregate, nothing else would show that the tenant's workloads on it belong there.
void Transaction::isolate_those_left_outside(const Provider& provider) {
  const Node* tree = provider.parent ? nullptr : fleet_->tree_of(provider.uuid);
  if (tree == nullptr || tree->root().aggregates == provider.aggregates ||
      !TenantHosts(*fleet_, {}).is_reserved(tree->root()))
    return;
  const Node before = *tree;
  before.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    const TenantHosts hosts(*fleet_, consumer->project);
    Constraints constraints = consumer->constraints();
    if (!hosts.is_own(before.root()) || hosts.is_own(provider) || !constraints.property(kIsolatedProperty).empty())
      return;
    auto& properties = constraints.properties;
    properties.insert(std::ranges::upper_bound(properties, kIsolatedProperty, std::less<>(), &Label::key),
                      {kIsolatedProperty, Symbol("true")});
    Consumer isolated = *consumer;
    isolated.set_constraints(constraints);
    amend_consumer(std::move(isolated));
  });
}

void Transaction::put_provider(Provider provider) {
  const Provider* namesake = fleet_->provider_named(provider.name);
  if (namesake != nullptr && namesake->uuid != provider.uuid) {
    throw Error(Fault::kConflict, fmt::format("Conflicting resource provider name: {} already exists.", provider.name),
                "placement.duplicate_name");
  }
  check_parent(provider);
  if (const Provider* old = fleet_->provider(provider.uuid)) {
    std::vector<std::string> lost;
    for (const auto& inventory : old->inventories) {
      if (inventory.used > 0 && provider.inventory(inventory.resource) == nullptr) {
        lost.emplace_back(inventory.resource.text());
      }
    }
    if (!lost.empty()) {
      const auto& standard = standard_names(NameKind::kResourceClass);
      std::ranges::stable_sort(lost, {}, [&](const std::string& name) { return std::ranges::find(standard, name); });
      throw Error(Fault::kConflict,
                  fmt::format("Inventory for '{}' on resource provider '{}' in use.", join(lost), old->uuid.text()),
                  "placement.inventory.inuse");
    }
  }
  for (const auto& inventory : provider.inventories) ensure_name(NameKind::kResourceClass, inventory.resource);
  for (const auto& trait : provider.traits) ensure_name(NameKind::kTrait, trait);
  for (const auto& uuid : provider.aggregates) {
    if (fleet_->aggregates().find(uuid) != nullptr) continue;
    record(PutAggregate{Cow(Aggregate{uuid, static_cast<std::int64_t>(fleet_->aggregates().size())})});
  }
  isolate_those_left_outside(provider);
  provider.updated_at = now_;
  record(PutProvider{Cow(std::move(provider))});
}

void Transaction::drop_provider(const Uuid& uuid) {
  const Node& tree = *fleet_->tree_of(uuid);
  if (std::ranges::any_of(tree.providers, [&](const auto& member) { return member->parent == uuid; })) {
    throw Error(
        Fault::kConflict,
        fmt::format("Unable to delete parent resource provider {}: It has child resource providers.", uuid.text()),
        "placement.resource_provider.cannot_delete_parent");
  }
  if (std::ranges::any_of(tree.provider(uuid)->inventories, [](const auto& held) { return held.used > 0; })) {
    throw Error(Fault::kConflict,
                fmt::format("Unable to delete resource provider {}: Resource provider has allocations.", uuid.text()),
                "placement.resource_provider.inuse");
  }
  record(DropProvider{uuid});
}

void Transaction::check_capacity(const std::vector<Consumer>& consumers, RoomCheck room) const {
  std::map<std::pair<Uuid, Symbol>, std::int64_t> growth;
  for (const auto& consumer : consumers) {
    const Consumer* old = fleet_->consumer(consumer.uuid);
    const auto held = old != nullptr ? std::span(old->allocations) : std::span<const Allocation>();
    for (const auto& allocation : held) growth[{allocation.provider, allocation.resource}] -= allocation.amount;
    for (const auto& [provider, resource, amount] : consumer.allocations) {
      const bool is_held_for_move =
          consumer.move && std::ranges::count(held, Allocation{provider, resource, amount}) > 0;
      if (!inventory_for(*fleet_, provider, resource).allows_unit(amount) && !is_held_for_move) {
        refuse_allocation(provider, resource, "violate inventory constraints");
      }
      growth[{provider, resource}] += amount;
    }
  }
  for (const auto& [key, amount] : growth) {
    if (room == RoomCheck::kNow && amount > 0 && amount > inventory_for(*fleet_, key.first, key.second).free()) {
      refuse_allocation(key.first, key.second, "exceed the capacity");
    }
  }
}

void Transaction::check_identity(const Consumer& consumer) const {
  const Consumer* namesake = consumer.name.empty() ? nullptr : fleet_->find_consumer(consumer.name);
  if (namesake != nullptr && namesake->uuid != consumer.uuid) {
    fail(Fault::kConflict, "There is already a workload named {}.", quote(consumer.name));
  }
  const auto census = fleet_->census();
  if (census.size() < kMaxRunningClasses) return;
  std::unordered_set<std::uint32_t> running;
  for (const auto& entry : census) {
    if (entry.count > 0 && entry.name == consumer.workload_class) return;
    if (entry.count > 0) running.insert(entry.name.id());
  }
  if (running.size() >= kMaxRunningClasses)
    fail(Fault::kConflict, "class: {} classes already run, which is the limit.", kMaxRunningClasses);
}

void Transaction::write_consumers(std::vector<Consumer> consumers, RoomCheck room) {
  check_capacity(consumers, room);
  std::vector<Uuid> touched;
  for (auto& consumer : consumers) {
    const Consumer* old = fleet_->consumer(consumer.uuid);
    const bool leaves = consumer.allocations.empty();
    if (leaves && old == nullptr) continue;
    for (const auto& allocation : (leaves ? old : &consumer)->allocations) touched.push_back(allocation.provider);
    if (leaves) {
      record(DropConsumer{consumer.uuid});
      continue;
    }
    check_identity(consumer);
    if (old != nullptr || consumer.placed_at == 0) consumer.placed_at = old != nullptr ? old->placed_at : now_;
    consumer.generation = old != nullptr ? old->generation + 1 : 1;
    consumer.updated_at = now_;
    record(PutConsumer{Cow(std::move(consumer))});
  }
  std::ranges::sort(touched);
  touched.erase(std::unique(touched.begin(), touched.end()), touched.end());
  for (const auto& uuid : touched) record(TouchProvider{uuid, fleet_->provider(uuid)->generation + 1, now_});
}

void Transaction::write_consumer(Consumer consumer, RoomCheck room) {
  std::vector<Consumer> alone;
  alone.push_back(std::move(consumer));
  write_consumers(std::move(alone), room);
}

void Transaction::shrink_consumer(Consumer consumer) {
  ++consumer.generation;
  amend_consumer(std::move(consumer));
}

void Transaction::amend_consumer(Consumer consumer) {
  check_identity(consumer);
  consumer.updated_at = now_;
  record(PutConsumer{Cow(std::move(consumer))});
}

}  // namespace berth

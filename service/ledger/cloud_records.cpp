#include "service/ledger/cloud_records.h"

namespace berth {

const Table<MirroredProvider> kMirroredProviders("mirrored_provider");
const Table<ClosedNode> kClosedNodes("closed_node");

namespace {

// What Placement keeps of a provider, but for the trait that closes it.
auto placements_part_of(Provider provider) {
  std::erase(provider.traits, kDisabledTrait);
  for (Inventory& inventory : provider.inventories) inventory.used = inventory.held = 0;
  std::ranges::sort(provider.inventories, std::less(), &Inventory::resource);
  std::ranges::sort(provider.traits, std::less());
  std::ranges::sort(provider.aggregates);
  return std::tuple(provider.name, provider.parent, provider.inventories, provider.traits, provider.aggregates);
}

// What the ledger held before the mirror began, and Placement lacks, may still be removed.
bool is_placements_to_make(const Fleet& fleet, const Change& change) {
  const auto is_mirrored = [&](const Uuid& provider) { return kMirroredProviders.has(fleet, provider.text()); };
  if (const auto* put = std::get_if<PutConsumer>(&change)) {
    const Consumer* old = fleet.consumer(put->consumer->uuid);
    return old == nullptr || old->allocations != put->consumer->allocations || old->project != put->consumer->project;
  }
  if (const auto* drop = std::get_if<DropConsumer>(&change)) {
    const Consumer* old = fleet.consumer(drop->uuid);
    return old != nullptr && std::ranges::any_of(old->allocations, is_mirrored, &Allocation::provider);
  }
  if (const auto* put = std::get_if<PutProvider>(&change)) {
    const Provider* old = fleet.provider(put->provider->uuid);
    return old == nullptr || placements_part_of(*old) != placements_part_of(*put->provider);
  }
  if (const auto* drop = std::get_if<DropProvider>(&change)) return is_mirrored(drop->uuid);
  if (const auto* put = std::get_if<PutDocument>(&change))
    return (put->kind == "reservation" || put->kind == "preemption") && fleet.document(put->kind, put->key) == nullptr;
  if (const auto* put = std::get_if<PutName>(&change)) return is_custom_name(put->name);
  return std::holds_alternative<DropName>(change);
}

}  // namespace

bool is_being_opened(const Fleet& fleet, const std::string& node) {
  const auto closed = kClosedNodes.get(fleet, node);
  return closed && closed->is_to_open;
}

void ask_to_open(Transaction& transaction, const std::string& node) {
  if (const auto closed = kClosedNodes.get(transaction.fleet(), node); closed && !closed->is_to_open)
    kClosedNodes.put(transaction, node, {closed->plan, closed->is_done, true});
}

void refuse_as_mirrored() {
  throw Error(Fault::kConflict,
              "berth mirrors another Placement, so claims, reservations and inventories change only there. A dry run "
              "still works.",
              "berth.mirrored");
}

void check_against_the_mirror(const Fleet& fleet, const Change& change) {
  if (is_placements_to_make(fleet, change)) refuse_as_mirrored();
}

}  // namespace berth

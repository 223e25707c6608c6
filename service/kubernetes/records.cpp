#include "service/kubernetes/records.h"

#include "base/error.h"
#include "base/text.h"
#include "service/ledger/cloud_records.h"
#include "service/ledger/table.h"
#include "service/placing/registration.h"
#include "service/scheduler/fit.h"

namespace berth::kubernetes {

void json_fields(const auto& field, ConstOrNot<Replacement> auto& each) {
  field("evicted", each.evicted);
  field("until", each.until);
  field("from", each.from);
  field("to", each.to);
}

namespace {

const Table<Replacement> kReplacements("kubernetes_replacement");

const Label& synced_label() {
  static const Label label{Symbol("berth/synced-from"), Symbol("kubernetes")};
  return label;
}

constexpr std::string_view kPodType = "KUBERNETES_POD";

void set_enabled(Provider& provider, bool enabled) {
  std::erase(provider.traits, kDisabledTrait);
  if (!enabled) provider.traits.push_back(kDisabledTrait);
}

std::vector<Amount> claim_of(const Pod& pod, const Node& node) {
  if (auto amounts = pod.amounts_on(node); !amounts.empty()) return amounts;
  for (const Symbol& resource : {kPodSlots, kMilliCpu, kMemoryMb}) {
    if (has_inventory(node, resource)) return {{resource, 1}};
  }
  return {{kVcpu, 1}};
}

std::vector<Allocation> allocate(Fleet fleet, NodeId node, const Pod& pod, const Workload& workload) {
  std::vector<Allocation> held;
  if (const Consumer* old = fleet.consumer(pod.uid)) {
    if (fleet.residences(*old).front().node == node) held = old->allocations;
    fleet.apply(DropConsumer{pod.uid});
  }
  auto allocations =
      held.empty() ? fit(fleet, fleet.node(node), workload) : refit(fleet, fleet.node(node), workload, held);
  if (allocations.empty()) fail(Fault::kConflict, "the ledger has no room for it on {}", quote(pod.node));
  return allocations;
}

}  // namespace

bool is_synced(const Node& node) { return node.root().label(synced_label().key) == synced_label().value; }
bool is_synced(const Consumer& consumer) { return consumer.type.text() == kPodType; }

void record_node(Transaction& transaction, const ClusterNode& node) {
  const Node* existing = transaction.fleet().find_node(node.name);
  if (existing != nullptr && !is_synced(*existing)) return;
  Provider provider = existing != nullptr ? existing->root() : Provider{.name = node.name};
  for (const auto& [resource, amount] : node.allocatable) {
    auto inventory = std::ranges::find(provider.inventories, resource, &Inventory::resource);
    if (inventory == provider.inventories.end()) inventory = provider.inventories.insert(inventory, {resource});
    inventory->total = amount;
    inventory->reserved = std::min(inventory->reserved, amount);
  }
  if (!node.type.empty()) provider.type = node.type;
  if (!node.zone.empty()) provider.zone = node.zone;
  provider.labels = node.labels;
  std::erase_if(provider.labels,
                [](const Label& each) { return each.value.empty() || each.key == synced_label().key; });
  provider.labels.push_back(synced_label());
  // The executor's cordon, or its undoing, reaches the cluster a moment after the ledger.
  const auto closed = kClosedNodes.get(transaction.fleet(), node.name);
  set_enabled(provider, closed && (closed->is_to_open || !closed->is_done) ? closed->is_to_open : node.is_open);
  register_node(transaction, std::move(provider));
}

void forget_node(Transaction& transaction, const std::string& name) {
  const Node* node = transaction.fleet().find_node(name);
  if (node == nullptr || !is_synced(*node)) return;
  if (node->consumers.empty() && node->providers.size() == 1) {
    remove_node(transaction, name);
    return;
  }
  Provider provider = node->root();
  set_enabled(provider, false);
  register_node(transaction, std::move(provider));
  fail(Fault::kConflict, "it has left the cluster, but still has workloads or child providers");
}

void record_pod(Transaction& transaction, const Pod& pod) {
  const Fleet& fleet = transaction.fleet();
  const Consumer* old = fleet.consumer(pod.uid);
  if (old != nullptr && !is_synced(*old)) return;
  const Node* node = fleet.find_node(pod.node);
  if (node == nullptr) fail(Fault::kConflict, "there is no node {}", quote(pod.node));
  const Workload workload = pod.workload(claim_of(pod, *node));

  Consumer consumer = old != nullptr ? *old : Consumer{.uuid = pod.uid, .type = Symbol(kPodType)};
  consumer.name = workload.name;
  consumer.workload_class = pod.workload_class;
  Constraints constraints = consumer.constraints();
  constraints.limits = pod.limits;
  if (!pod.static_id.empty()) constraints.properties = {{kAliasProperty, Symbol(pod.static_id)}};
  constraints.pinned = !pod.can_be_replaced();
  consumer.set_constraints(constraints);
  if (old != nullptr && !old->move && fleet.residences(*old).front().node == node->id &&
      sum_by_resource(old->allocations) == workload.resources) {
    if (consumer.workload() != old->workload()) transaction.amend_consumer(std::move(consumer));
    return;
  }
  consumer.move = {};
  consumer.allocations = allocate(fleet, node->id, pod, workload);
  const auto replacement = expected_replacement(fleet, pod.controller, transaction.now());
  const bool replaces = old == nullptr && replacement && replacement->evicted != pod.uid;
  if (replaces) consumer.moved_at = transaction.now();  // So the cool-down holds for it too.
  transaction.write_consumer(std::move(consumer));
  if (replaces) forget_replacement(transaction, pod.controller);
}

void forget_pod(Transaction& transaction, const Uuid& uid) {
  const Consumer* consumer = transaction.fleet().consumer(uid);
  if (consumer != nullptr && is_synced(*consumer)) transaction.write_consumer({.uuid = uid});
}

void expect_replacement(Transaction& transaction, const std::string& controller, const Replacement& replacement) {
  for (const auto& [other, expected] : kReplacements.rows(transaction.fleet())) {
    if (expected->until < transaction.settled_now()) kReplacements.drop(transaction, other);
  }
  kReplacements.put(transaction, controller, replacement);
}

void forget_replacement(Transaction& transaction, const std::string& controller) {
  kReplacements.drop(transaction, controller);
}

std::optional<Replacement> expected_replacement(const Fleet& fleet, const std::string& controller, Timestamp now) {
  const auto expected = kReplacements.get(fleet, controller);
  return expected && expected->until >= now ? std::optional(*expected) : std::nullopt;
}

}  // namespace berth::kubernetes

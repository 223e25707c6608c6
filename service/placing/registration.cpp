#include "service/placing/registration.h"

#include "base/error.h"
#include "base/text.h"
#include "service/capacity/reservations.h"
#include "service/ledger/cloud_records.h"
#include "service/scheduler/fit.h"
#include "service/scheduler/scheduler.h"

namespace berth {

void rename_workload(Transaction& transaction, Consumer consumer, const std::string& name) {
  const auto as_uuid = Uuid::parse(name);
  if (name == consumer.display_name()) return;
  if (as_uuid && as_uuid != consumer.uuid) invalid("name: {} is a UUID, and not the workload's own.", quote(name));
  consumer.name = as_uuid ? "" : name;
  transaction.amend_consumer(std::move(consumer));
}

void backdate_workload(Transaction& transaction, const Uuid& uuid, Timestamp created_at) {
  if (created_at <= 0 || created_at > transaction.now()) return;
  Consumer consumer = *transaction.fleet().consumer(uuid);
  if (consumer.placed_at > 0 && consumer.placed_at <= created_at) return;
  consumer.placed_at = created_at;
  transaction.amend_consumer(std::move(consumer));
}

void sort_parts(Provider& node) {
  std::ranges::sort(node.inventories, std::less<>(), &Inventory::resource);
  std::ranges::sort(node.labels, std::less<>(), &Label::key);
  std::ranges::sort(node.traits, std::less<>());
  node.traits.erase(std::unique(node.traits.begin(), node.traits.end()), node.traits.end());
}

bool register_node(Transaction& transaction, Provider node, const std::optional<std::vector<Uuid>>& aggregates) {
  const Fleet& fleet = transaction.fleet();
  const Node* existing = fleet.find_node(node.name);
  if (aggregates) node.aggregates = *aggregates;
  sort_parts(node);
  if (existing == nullptr) {
    if (node.uuid == Uuid()) node.uuid = Uuid::parse(node.name).value_or(Uuid::ordered());
    if (fleet.provider(node.uuid) != nullptr) fail(Fault::kConflict, "uuid: {} is taken.", node.uuid.text());
    transaction.put_provider(std::move(node));
    return true;
  }
  const Provider& old = existing->root();
  if (node.uuid != Uuid() && node.uuid != old.uuid) {
    fail(Fault::kConflict, "uuid: the node {} has the UUID {}.", quote(old.name), old.uuid.text());
  }
  node.uuid = old.uuid;
  node.name = old.name;
  // A reply gives an unknown number as 1, and to send that back says nothing new.
  if (old.hardware.threads_per_core == 0 && node.hardware.threads_per_core == 1) node.hardware.threads_per_core = 0;
  node.generation = old.generation;
  node.updated_at = old.updated_at;
  if (!aggregates) node.aggregates = old.aggregates;
  for (auto& inventory : node.inventories) {
    const Inventory* before = old.inventory(inventory.resource);
    inventory.used = before != nullptr ? before->used : 0;
    inventory.held = before != nullptr ? before->held : 0;
  }
  if (node == old) return false;
  if (old.has_trait(kDisabledTrait) && !node.has_trait(kDisabledTrait)) ask_to_open(transaction, node.name);
  ++node.generation;
  transaction.put_provider(std::move(node));
  return false;
}

void set_node_open(Transaction& transaction, std::string_view name, bool is_open) {
  Provider node = require_node(transaction.fleet(), name).root();
  if (is_open) ask_to_open(transaction, node.name);
  if (node.has_trait(kDisabledTrait) != is_open) return;
  is_open ? void(std::erase(node.traits, kDisabledTrait)) : node.traits.push_back(kDisabledTrait);
  register_node(transaction, std::move(node));
}

void remove_node(Transaction& transaction, std::string_view name) {
  const Node node = require_node(transaction.fleet(), name);
  if (!node.consumers.empty()) {
    throw Error(Fault::kConflict,
                fmt::format("The node {} still holds {} workloads.", quote(name), node.consumers.size()),
                "placement.resource_provider.inuse");
  }
  for (auto at = node.providers.size(); at-- > 0;) transaction.drop_provider(node.providers[at]->uuid);
}

namespace {

// Without the aggregates of the node as a whole, which do not choose among its providers.
TreeRequest shape_of(TreeRequest tree) {
  std::erase_if(tree.groups, [](const RequestGroup& group) { return group.suffix.empty(); });
  return tree;
}

}  // namespace

bool keeps_its_claim(const Fleet& fleet, const Consumer& consumer, const Workload& workload, NodeId node) {
  const Workload before = consumer.workload();
  return home_of(fleet, consumer) == node && before.resources == workload.resources &&
         shape_of(before.constraints.tree) == shape_of(workload.constraints.tree);
}

Uuid record_running(Transaction& transaction, const Workload& workload, std::string_view node,
                    const std::optional<Uuid>& uuid, const std::function<std::vector<Allocation>(const Node&)>& choose,
                    RoomCheck room) {
  const Fleet& fleet = transaction.fleet();
  const Node* target = fleet.find_node(node);
  if (target == nullptr) invalid("node: there is no node {}.", quote(node));
  const Consumer* known = fleet.find_consumer(workload.name);
  if (const Symbol& name = workload.constraints.reservation;
      !name.empty() && (known == nullptr || known->constraints().reservation != name)) {
    draw_on_reservation(transaction, workload, target->id);
    target = fleet.find_node(node);
  }
  Consumer consumer = new_consumer(workload);
  if (uuid) consumer.uuid = *uuid;
  if (const Consumer* old = fleet.find_consumer(workload.name)) {
    consumer = *old;
    consumer.workload_class = workload.workload_class;
    consumer.set_constraints(workload.constraints);
    if (!workload.project.empty()) consumer.project = workload.project;
    if (keeps_its_claim(fleet, *old, workload, target->id)) {
      if (consumer.workload() != old->workload()) transaction.amend_consumer(consumer);
      return consumer.uuid;
    }
    if (old->move) fail(Fault::kConflict, "{} is on the move; confirm or undo that first.", quote(workload.name));
    if (home_of(fleet, *old) != target->id) consumer.moved_at = transaction.now();
  }
  consumer.allocations = choose(*target);
  // Left to the ledger, which names what is short, and lets a workload shrink on an overfull node.
  if (consumer.allocations.empty() && target->providers.size() == 1 && workload.constraints.tree.groups.empty()) {
    for (const auto& [resource, amount] : workload.resources) {
      consumer.allocations.push_back({target->root().uuid, resource, amount});
    }
  }
  if (consumer.allocations.empty()) fail(Fault::kConflict, "The node {} has no room for the workload.", quote(node));
  const Uuid recorded = consumer.uuid;
  transaction.write_consumer(std::move(consumer), room);
  return recorded;
}

Uuid register_workload(Transaction& transaction, const Workload& workload, std::string_view node) {
  check_group(transaction.fleet(), workload);
  const auto choose = [&](const Node& target) {
    const Consumer* old = transaction.fleet().find_consumer(workload.name);
    if (old == nullptr) return fit(transaction.fleet(), target, workload);
    Fleet without = transaction.fleet();
    without.apply(DropConsumer{old->uuid});
    return fit(without, without.node(target.id), workload);
  };
  return record_running(transaction, workload, node, {}, choose, RoomCheck::kNow);
}

}  // namespace berth

#include "service/ledger/migrations.h"

#include "service/ledger/expectations.h"
#include "service/ledger/table.h"

namespace berth {
namespace {

// An instance's stand-in, and what that cannot keep for it.
struct Migration {
  Uuid stand_in;
  std::string name;
  bool pinned = false;
};

void json_fields(const auto& field, ConstOrNot<Migration> auto& each) {
  field("stand_in", each.stand_in);
  field("name", each.name);
  field("pinned", each.pinned);
}

const Table<Migration> kMigrations("migration");  // By the instance's UUID.

void copy_description(const Consumer& from, Consumer& to, const Constraints& constraints) {
  to.workload_class = from.workload_class;
  to.measured_levels = from.measured_levels;
  to.moved_at = from.moved_at;
  to.placed_at = from.placed_at;
  to.set_constraints(constraints);
}

void begin_migration(Transaction& transaction, const Consumer& instance, Consumer& stand_in) {
  Constraints constraints = instance.constraints();
  constraints.stands_in_for = instance.uuid;
  constraints.pinned = true;
  copy_description(instance, stand_in, constraints);
  transaction.events().add("move_started", transaction.fleet(), instance);
  transaction.events().pass_over(instance.uuid);
  transaction.events().pass_over(stand_in.uuid);
  kMigrations.put(transaction, instance.uuid.text(), {stand_in.uuid, instance.name, instance.constraints().pinned});
}

void restore_description(const Fleet& fleet, const Consumer& stand_in, Consumer& instance) {
  const auto stored = kMigrations.get(fleet, instance.uuid.text());
  const Migration migration = stored ? *stored : Migration();
  Constraints constraints = stand_in.constraints();
  constraints.stands_in_for.reset();
  constraints.pinned = migration.pinned;
  copy_description(stand_in, instance, constraints);
  if (fleet.find_consumer(migration.name) == nullptr) instance.name = migration.name;
}

// What an operator has changed meanwhile stays, and what came with another flavor goes.
void undo_flavor(const Consumer& stand_in, Consumer& instance) {
  Constraints constraints = instance.constraints();
  const Constraints& before = stand_in.constraints();
  instance.moved_at = stand_in.moved_at;
  if (constraints.advertised == before.advertised) return;
  const Advertised said = constraints.advertised.value_or(Advertised());
  if (instance.workload_class == said.workload_class) instance.workload_class = stand_in.workload_class;
  for (const auto limit : {&Limits::max_slowdown, &Limits::min_qoe}) {
    if (constraints.limits.*limit == said.limits.*limit) constraints.limits.*limit = before.limits.*limit;
  }
  constraints.advertised = before.advertised;
  constraints.properties = before.properties;
  instance.set_constraints(constraints);
}

// The feed shows one instance that moves, and no stand-in. It has moved only once its source is freed.
void tell_arrival(Transaction& transaction, const Consumer& instance, const Consumer& stand_in) {
  const Fleet& fleet = transaction.fleet();
  if (node_name_of(fleet, stand_in) != node_name_of(fleet, instance))
    return transaction.events().add_departure(fleet, instance, stand_in, true);
  const bool is_resized = sum_by_resource(stand_in.allocations) != sum_by_resource(instance.allocations);
  transaction.events().add(is_resized ? "resized" : "move_undone", fleet, instance);
}

void describe_arrival(Transaction& transaction, Consumer& consumer) {
  const Consumer* stand_in = stand_in_of(transaction.fleet(), consumer.uuid);
  if (stand_in == nullptr) return meet_expectation(transaction, consumer, true);
  restore_description(transaction.fleet(), *stand_in, consumer);
  consumer.moved_at = transaction.now();
  transaction.events().pass_over(consumer.uuid);
  meet_expectation(transaction, consumer,
                   sum_by_resource(stand_in->allocations) != sum_by_resource(consumer.allocations));
}

void note_departure(Transaction& transaction, const Consumer& leaver) {
  const Fleet& fleet = transaction.fleet();
  const auto instance = leaver.constraints().stands_in_for;
  if (!instance) {
    // A target that was turned down is given up, and the migration goes on.
    if (stand_in_of(fleet, leaver.uuid) != nullptr) transaction.events().pass_over(leaver.uuid);
    return expect_return(transaction, leaver);
  }
  transaction.events().pass_over(leaver.uuid);
  if (stand_in_of(fleet, *instance) != &leaver) return;
  if (const Consumer* arrived = fleet.consumer(*instance)) {
    tell_arrival(transaction, *arrived, leaver);
  } else {
    Consumer gone{.uuid = *instance, .allocations = leaver.allocations};
    restore_description(fleet, leaver, gone);
    transaction.events().add_departure(fleet, gone, leaver, false);
  }
  kMigrations.drop(transaction, instance->text());
}

}  // namespace

const Consumer* stand_in_of(const Fleet& fleet, const Uuid& instance) {
  const auto migration = kMigrations.texts(fleet).empty() ? nullptr : kMigrations.get(fleet, instance.text());
  return migration ? fleet.consumer(migration->stand_in) : nullptr;
}

void carry_descriptions(Transaction& transaction, std::vector<Consumer>& consumers) {
  const Fleet& fleet = transaction.fleet();
  std::vector<const Consumer*> leavers;
  for (const Consumer& consumer : consumers) {
    if (const Consumer* old = fleet.consumer(consumer.uuid); old != nullptr && consumer.allocations.empty())
      leavers.push_back(old);
  }
  for (Consumer& consumer : consumers) {
    if (consumer.allocations.empty()) continue;
    const bool is_new = fleet.consumer(consumer.uuid) == nullptr;
    const auto giver = std::ranges::find_if(leavers, [&](const Consumer* leaver) {
      return std::ranges::is_permutation(leaver->allocations, consumer.allocations);
    });
    if (giver != leavers.end() && (*giver)->constraints().stands_in_for == consumer.uuid) {
      is_new ? restore_description(fleet, **giver, consumer) : undo_flavor(**giver, consumer);
      forget_expectation(transaction, consumer.uuid);
      transaction.events().add("move_undone", fleet, consumer);
      transaction.events().pass_over(consumer.uuid);
      transaction.events().pass_over((*giver)->uuid);
      kMigrations.drop(transaction, consumer.uuid.text());
      leavers.erase(giver);
    } else if (is_new && giver != leavers.end() && !(*giver)->constraints().stands_in_for) {
      begin_migration(transaction, **giver, consumer);
      leavers.erase(giver);
    } else if (is_new) {
      describe_arrival(transaction, consumer);
    }
  }
  for (const Consumer* leaver : leavers) note_departure(transaction, *leaver);
}

void release(Transaction& transaction, const Consumer& consumer) {
  const Uuid uuid = consumer.uuid;
  note_departure(transaction, consumer);
  transaction.record(DropConsumer{uuid});
}

}  // namespace berth

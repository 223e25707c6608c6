#include "connectors/placement/mirrored_changes.h"

#include "base/text.h"
#include "service/ledger/cloud_records.h"
#include "service/ledger/migrations.h"

namespace berth::transfer {
namespace {

Provider with_operators_part(const Fleet& fleet, Provider there, const Provider& here, bool has_its_claims) {
  there.type = here.type;
  there.zone = here.zone;
  there.labels = here.labels;
  there.hardware = here.hardware;
  there.updated_at = here.updated_at;
  for (const Inventory& each : here.inventories) {
    if (!has_its_claims && each.used > 0 && there.inventory(each.resource) == nullptr)
      there.inventories.push_back(each);
  }
  const auto seen = kMirroredProviders.get(fleet, here.uuid.text());
  const bool is_closed_in_berth = here.has_trait(kDisabledTrait) && !(seen && seen->is_disabled);
  const bool is_closed = is_closed_in_berth || (there.has_trait(kDisabledTrait) && !is_being_opened(fleet, here.name));
  std::erase(there.traits, kDisabledTrait);
  if (is_closed) there.traits.push_back(kDisabledTrait);
  return in_order(std::move(there));
}

// Placement has judged the room, and counted the generations.
void write_as_read(Transaction& transaction, std::vector<Consumer> consumers, bool is_first_sight = false) {
  const Fleet& fleet = transaction.fleet();
  for (Consumer& each : consumers) {
    const Consumer* old = fleet.consumer(each.uuid);
    if (old == nullptr) each.placed_at = is_first_sight ? 0 : transaction.now();
    if (old == nullptr || each.allocations.empty()) continue;
    const Consumer there = std::exchange(each, *old);
    std::tie(each.allocations, each.generation, each.project, each.user, each.type) =
        std::tie(there.allocations, there.generation, there.project, there.user, there.type);
    each.move = {};
    if (home_of(fleet, each) != home_of(fleet, *old)) each.moved_at = transaction.now();
  }
  carry_descriptions(transaction, consumers);
  for (Consumer& each : consumers) {
    if (!each.allocations.empty()) {
      transaction.amend_consumer(std::move(each));
    } else if (fleet.consumer(each.uuid) != nullptr) {
      transaction.record(DropConsumer{each.uuid});
    }
  }
}

}  // namespace

CloudStep record_provider(const Provider& there, bool has_its_claims) {
  return {"provider " + quote(there.name), [there, has_its_claims](Transaction& transaction) {
            const Fleet& fleet = transaction.fleet();
            const Provider* here = fleet.provider(there.uuid);
            Provider wanted = here != nullptr ? with_operators_part(fleet, there, *here, has_its_claims) : there;
            if (here != nullptr) wanted.generation = here->generation;
            if (here == nullptr || in_order(*here) != wanted) {
              transaction.put_provider(std::move(wanted));
            }
            if (fleet.provider(there.uuid)->generation != there.generation)
              transaction.record(TouchProvider{there.uuid, there.generation, transaction.now()});
            kMirroredProviders.put(transaction, there.uuid.text(),
                                   {has_its_claims ? there.generation : -1, there.has_trait(kDisabledTrait)});
          }};
}

CloudStep forget_provider(const Provider& here) {
  return {"provider " + quote(here.name), [uuid = here.uuid](Transaction& transaction) {
            if (transaction.fleet().provider(uuid) != nullptr) transaction.drop_provider(uuid);
            kMirroredProviders.drop(transaction, uuid.text());
          }};
}

std::vector<CloudStep> record_names(const Fleet& fleet, const std::map<NameKind, std::set<std::string>>& there) {
  const auto is_used = [](const Fleet& tip, const Symbol& name) {
    bool used = false;
    tip.for_each_node([&](const Node& node) {
      for (const auto& each : node.providers) used = used || each->has_trait(name) || each->inventory(name) != nullptr;
    });
    return used;
  };
  std::vector<CloudStep> steps;
  for (const NameKind kind : kNameKinds) {
    for (const std::string& name : there.at(kind)) {
      if (fleet.knows(kind, name)) continue;
      steps.push_back({"name " + quote(name), [kind, name](Transaction& tx) { tx.ensure_name(kind, Symbol(name)); }});
    }
    fleet.added_names(kind).for_each([&](const std::string& name, Timestamp /*made_at*/) {
      if (!is_custom_name(name) || there.at(kind).contains(name) || is_used(fleet, Symbol(name))) return;
      steps.push_back({"name " + quote(name), [kind, name](Transaction& tx) { tx.record(DropName{kind, name}); }});
    });
  }
  return steps;
}

bool could_stand_in(const Consumer& newcomer, const Consumer& instance) {
  return !instance.constraints().stands_in_for && newcomer.project == instance.project &&
         newcomer.user == instance.user && (newcomer.type.empty() || newcomer.type.text() == "MIGRATION") &&
         std::ranges::is_permutation(newcomer.allocations, instance.allocations);
}

std::vector<CloudStep> record_consumers(const Fleet& fleet, std::map<Uuid, Consumer> read, bool is_first_sight) {
  std::vector<CloudStep> steps;
  const auto add = [&](const Uuid& uuid, std::vector<std::vector<Consumer>> writes) {
    steps.push_back({"consumer " + uuid.text(), [writes = std::move(writes), is_first_sight](Transaction& transaction) {
                       for (const auto& write : writes) write_as_read(transaction, write, is_first_sight);
                     }});
  };
  std::set<Uuid> told;
  for (const auto& entry : read) {
    const Consumer& now = entry.second;
    const Consumer* old = fleet.consumer(now.uuid);
    const Consumer* stand_in = stand_in_of(fleet, now.uuid);
    if (now.allocations.empty() || (old != nullptr && std::ranges::is_permutation(old->allocations, now.allocations)))
      continue;
    if (stand_in != nullptr && read.contains(stand_in->uuid) && read.at(stand_in->uuid).allocations.empty() &&
        std::ranges::is_permutation(stand_in->allocations, now.allocations)) {
      add(now.uuid, {{read.at(stand_in->uuid), now}});  // The migration was undone.
      told.insert({stand_in->uuid, now.uuid});
    } else if (old != nullptr && stand_in == nullptr) {
      const auto heir = std::ranges::find_if(read, [&](const auto& other) {
        return fleet.consumer(other.first) == nullptr && !told.contains(other.first) &&
               could_stand_in(other.second, *old);
      });
      if (heir == read.end()) continue;
      add(now.uuid, {{Consumer{.uuid = now.uuid}, heir->second}, {now}});  // A migration has begun.
      told.insert({heir->first, now.uuid});
    }
  }
  // A stand-in goes last, as its leaving tells where its instance has arrived.
  for (const bool leaves : {false, true}) {
    for (const auto& [uuid, now] : read) {
      if (!told.contains(uuid) && now.allocations.empty() == leaves) add(uuid, {{now}});
    }
  }
  return steps;
}

}  // namespace berth::transfer

#include "service/capacity/reservations.h"

#include "base/text.h"
#include "service/capacity/places.h"
#include "service/input/workload.h"
#include "service/ledger/migrations.h"
#include "service/scheduler/chain.h"
#include "service/scheduler/scheduler.h"

namespace berth {

void json_fields(const auto& field, ConstOrNot<Reservation> auto& each) {
  field("workload", each.body);
  field("chain", each.chain);
  field("count", each.count);
  field("drawn", each.drawn);
  field("start", each.start);
  field("end", each.end);
  field("has_ended", each.has_ended);
}

const Table<Reservation> kReservations("reservation", [](const std::string& name, std::string_view text) {
  auto reservation = from_json_text<Reservation>(text);
  reservation.name = name;
  reservation.workload = read_workload(Field(reservation.body));
  return reservation;
});

namespace {

constexpr Timestamp kShownAfterItsEnd = Timestamp{7} * 86'400;
constexpr std::size_t kMostReservations = 1000;

void tell_of(Transaction& transaction, std::string_view kind, const std::string& name) {
  transaction.events().add(kind, [&](JsonWriter& out) { out.field("subject", name); });
}

Reservation drawable(const Transaction& transaction, const Workload& workload) {
  const std::string name(workload.constraints.reservation.text());
  if (!kReservations.has(transaction.fleet(), name)) invalid("reservation: there is none named {}.", quote(name));
  Reservation reservation = require_reservation(transaction.fleet(), name);
  const auto refuse = [&](std::string_view why) {
    throw Error(Fault::kConflict, fmt::format("reservation: {} {}.", quote(name), why), "berth.reservation_unusable");
  };
  if (transaction.now() < reservation.start) refuse("has not started");
  if (transaction.now() >= reservation.end) refuse("has ended");
  if (reservation.drawn >= reservation.count) refuse("is used up");
  const Symbol& owner = reservation.workload.project;
  if (!owner.empty() && owner != workload.project)
    refuse(workload.project.empty() ? "is a project's, and the workload names no project" : "is another project's");
  for (const auto& [resource, amount] : workload.resources) {
    if (const std::int64_t most = reservation.workload.amount(resource); most > 0 && amount > most)
      refuse(fmt::format("holds {} {} for each workload, not {}", most, resource.text(), amount));
  }
  return reservation;
}

// The holds that must go for a claim on the node: one of its own, and those of other windows that share its room.
std::vector<std::string> holds_in_the_way(const Fleet& fleet, const std::map<std::string, Hold>& apart,
                                          const std::string& own, NodeId node) {
  std::vector<std::string> keys{own};
  for (const auto& [key, hold] : apart) {
    const auto is_here = [&](const Allocation& each) {
      return fleet.node(node).provider(each.provider) != nullptr ||
             fleet.sharing_providers().find(each.provider) != nullptr;
    };
    if (std::ranges::any_of(hold.allocations, is_here)) keys.push_back(key);
  }
  return keys;
}

}  // namespace

Reservation require_reservation(const Fleet& fleet, const std::string& name) {
  const auto stored = kReservations.get(fleet, name);
  if (!stored) fail(Fault::kNotFound, "There is no reservation {}.", quote(name));
  return *stored;
}

const Chain& chain_of(const Sections& config, const Reservation& reservation) {
  return config.of<Chains>().named_or_default(reservation.chain);
}

void reserve(Transaction& transaction, const Chain& chain, Reservation reservation) {
  const Fleet& fleet = transaction.fleet();
  if (kReservations.texts(fleet).size() >= kMostReservations && !kReservations.has(fleet, reservation.name))
    fail(Fault::kConflict, "There are {} reservations already, which is the limit.", kMostReservations);
  check_group(fleet, reservation.workload);
  fleet.consumers().for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    const Constraints& rules = consumer->constraints();
    if (rules.reservation.text() == reservation.name && !rules.stands_in_for) ++reservation.drawn;
  });
  const std::int64_t wanted = reservation.places_due(transaction.now());
  const Places places = find_places(fleet, chain, reservation, wanted);
  if (std::ssize(places.found) < wanted) {
    throw Error(Fault::kConflict,
                fmt::format("count: there is room for {} of {}. {}", places.found.size(), wanted, places.shortfall),
                "berth.no_valid_host");
  }
  replace_places(transaction, reservation.name, places.found);
  store_reservation(transaction, reservation);
  tell_of(transaction, "reserved", reservation.name);
}

void store_reservation(Transaction& transaction, const Reservation& reservation) {
  kReservations.put(transaction, reservation.name, reservation);
}

void cancel_reservation(Transaction& transaction, const std::string& name) {
  replace_places(transaction, require_reservation(transaction.fleet(), name).name, {});
  kReservations.drop(transaction, name);
  tell_of(transaction, "reservation_removed", name);
}

void mend_reservation(Transaction& transaction, const Sections& config, const Reservation& reservation) {
  const Fleet& fleet = transaction.fleet();
  const Timestamp now = transaction.now() < reservation.end ? transaction.now() : transaction.settled_now();
  if (now - kShownAfterItsEnd >= reservation.end) return cancel_reservation(transaction, reservation.name);
  if (now >= reservation.end) {
    if (reservation.has_ended) return;
    Reservation ended = reservation;
    ended.has_ended = true;
    replace_places(transaction, ended.name, {});
    store_reservation(transaction, ended);
    return tell_of(transaction, "reservation_ended", ended.name);
  }
  const std::int64_t due = reservation.places_due(now);
  const std::int64_t held = std::ssize(holds_of(fleet, reservation.name));
  const std::int64_t sound = std::ssize(sound_places(fleet, reservation, chain_of(config, reservation).node_filters));
  if (held == due && sound == due) return;
  const Places places = find_places(fleet, chain_of(config, reservation), reservation, due);
  if (held == sound && sound < due && std::ssize(places.found) <= sound) return;
  replace_places(transaction, reservation.name, places.found);
  tell_of(transaction, std::ssize(places.found) < due ? "reservation_short" : "reservation_mended", reservation.name);
}

void return_place(Transaction& transaction, const Sections& config, const Consumer& before) {
  const Fleet& fleet = transaction.fleet();
  const Constraints& rules = before.constraints();
  const Consumer* now = fleet.consumer(before.uuid);
  const std::string name(rules.reservation.text());
  const bool still_draws = now != nullptr && now->constraints().reservation == rules.reservation;
  if (still_draws || rules.stands_in_for || stand_in_of(fleet, before.uuid) != nullptr ||
      !kReservations.has(fleet, name))
    return;
  Reservation reservation = require_reservation(fleet, name);
  reservation.drawn = std::max<std::int64_t>(reservation.drawn - 1, 0);
  store_reservation(transaction, reservation);
  const Node* node = fleet.tree_of(before.allocations.front().provider);
  const bool lacks_one = std::ssize(holds_of(fleet, name)) < reservation.places_due(transaction.now());
  if (auto room = node != nullptr && lacks_one ? fit(fleet, *node, reservation.workload) : std::vector<Allocation>();
      !room.empty())
    add_place(transaction, name, {std::move(room), reservation.start, reservation.end});
  // Another window's reservation may have waited for this room.
  for (const auto& [other, each] : kReservations.rows(fleet)) {
    if (other == name || each->start >= reservation.end) mend_reservation(transaction, config, *each);
  }
}

void draw_on_reservation(Transaction& transaction, const Workload& workload, NodeId node) {
  const Fleet& fleet = transaction.fleet();
  Reservation reservation = drawable(transaction, workload);
  const auto sound = sound_places(fleet, reservation, {});
  const auto held = holds_of(fleet, reservation.name);
  const auto here = std::ranges::find(sound, node, [](const auto& entry) { return entry.second; });
  if (here != sound.end()) {
    for (const std::string& key : holds_in_the_way(fleet, holds_apart_from(fleet, reservation), here->first, node))
      transaction.record(DropDocument{kHoldDocuments, key});
  } else if (std::ssize(held) >= reservation.places_due(transaction.now())) {
    const auto lost = std::ranges::find_if(held, [&](const auto& entry) { return !sound.contains(entry.first); });
    transaction.record(DropDocument{kHoldDocuments, (lost != held.end() ? lost : held.begin())->first});
  }
  ++reservation.drawn;
  store_reservation(transaction, reservation);
}

Decision schedule_reserved(Transaction& transaction, const Chain& chain, const Workload& workload,
                           std::size_t explained) {
  const Fleet& fleet = transaction.fleet();
  const Reservation reservation = drawable(transaction, workload);
  const auto apart = holds_apart_from(fleet, reservation);
  Fleet freed = fleet;
  NodeSet own;
  for (const auto& [key, node] : sound_places(fleet, reservation, chain.node_filters)) {
    if (own.contains(node)) continue;
    own.insert(node);
    for (const std::string& other : holds_in_the_way(fleet, apart, key, node))
      freed.apply(DropDocument{kHoldDocuments, other});
  }
  // If the chain now turns all its places down, any other room will do.
  Scope scope{.top = std::max(chain.alternates + 1, explained), .among = &own, .with_parts = true};
  Ranking ranking = Evaluation(freed, chain, workload).rank(scope);
  scope.among = nullptr;
  if (ranking.best.empty()) ranking = Evaluation(fleet, chain, workload).rank(scope);
  if (ranking.best.empty()) return refusal(freed, chain, workload);
  const NodeId chosen = ranking.best.front().id;
  Decision decision = describe(fleet, chain, workload, std::move(ranking));
  draw_on_reservation(transaction, workload, chosen);
  claim(transaction, workload, chosen, decision);
  return decision;
}

}  // namespace berth

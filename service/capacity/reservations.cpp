#include "service/capacity/reservations.h"

#include "base/text.h"
#include "service/capacity/places.h"
#include "service/input/workload.h"
#include "service/ledger/migrations.h"
#include "service/scheduler/chain.h"
#include "service/scheduler/rehearsal.h"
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

// The key of one of its holds on the node.
std::optional<std::string> place_on(const Fleet& fleet, const Reservation& reservation, const Node& node) {
  std::optional<std::string> found;
  const auto look = [&](const std::string& key, const Hold& hold) {
    if (node_of(fleet, hold) == &node) found = key;
    return !found;
  };
  for (const auto& provider : node.providers) {
    if (!found) scan_places(fleet, reservation.name, look, provider->uuid);
  }
  return found;
}

// The holds that must go for a claim on the node: one of its own, and those of other windows that share its room.
std::vector<std::string> holds_in_the_way(const Fleet& fleet, const Reservation& reservation, const Node& node,
                                          std::string own) {
  std::vector<std::string> keys = holds_apart_from(fleet, reservation, &node);
  keys.push_back(std::move(own));
  return keys;
}

// Room that has just been freed goes to a reservation that lacks places before any placement can take it.
void offer_room(Transaction& transaction, const Chain& chain, const Reservation& reservation, NodeId node) {
  const Fleet& fleet = transaction.fleet();
  for (std::int64_t lacking = reservation.places_due(transaction.now()) - count_places(fleet, reservation.name);
       lacking > 0; --lacking) {
    Fleet shared = fleet;
    for (std::string& key : holds_apart_from(fleet, reservation, &fleet.node(node)))
      shared.apply(DropDocument{kHoldDocuments, std::move(key)});
    const Chain fixed = chain.reading_at_most(Reads::kNode);
    if (!Evaluation(shared, fixed, reservation.workload).admits(node)) return;
    const Hold hold{fit(shared, shared.node(node), reservation.workload), reservation.start, reservation.end};
    if (hold.allocations.empty() || take_places(transaction, reservation.name, {&hold, 1}, 1) == 0) return;
    if (reservation.workload.constraints.group) return;
  }
}

// A few places that were taken since the search are sought again, which is no longer than a small batch.
bool commit_reservation(Transaction& transaction, const Chain& chain, Reservation reservation, const Places& places,
                        std::int64_t drawn_before) {
  constexpr std::int64_t kMostSoughtAgain = 64;
  const Fleet& fleet = transaction.fleet();
  const auto old = kReservations.get(fleet, reservation.name);
  if (!old && kReservations.texts(fleet).size() >= kMostReservations)
    fail(Fault::kConflict, "There are {} reservations already, which is the limit.", kMostReservations);
  reservation.drawn += (old ? old->drawn : 0) - drawn_before;
  give_up_places(transaction, reservation.name);
  store_reservation(transaction, reservation);
  const std::int64_t due = reservation.places_due(transaction.now());
  std::int64_t lacking = due - take_places(transaction, reservation.name, places.found, due);
  if (lacking > 0 && lacking <= kMostSoughtAgain && !reservation.workload.constraints.group) {
    const Places more = find_places(fleet, chain, reservation, lacking, sound_places(fleet, reservation, {}));
    lacking -= take_places(transaction, reservation.name, more.found, lacking);
  }
  if (lacking > 0) throw Rehearsal::Overtaken();
  tell_of(transaction, "reserved", reservation.name);
  return !old;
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

bool reserve(Writer& writer, const Origin& origin, const Chain& chain, const Reservation& asked) {
  bool is_new = false;
  const auto attempt = [&] {
    const Snapshot fleet = writer.snapshot();
    check_group(*fleet, asked.workload);
    Reservation reservation = asked;
    fleet->consumers().for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      const Constraints& rules = consumer->constraints();
      if (rules.reservation.text() == reservation.name && !rules.stands_in_for) ++reservation.drawn;
    });
    const auto old = kReservations.get(*fleet, reservation.name);
    const std::int64_t wanted = reservation.places_due(unix_time());
    const Places places = find_places(*fleet, chain, reservation, wanted);
    // A refusal goes by the writer too, which tells the feed.
    writer.run_long(places.found.size() + places.given_up.size(), [&](Transaction& transaction) {
      transaction.events().origin = origin;
      if (std::ssize(places.found) < wanted) {
        throw Error(Fault::kConflict,
                    fmt::format("count: there is room for {} of {}. {}", places.found.size(), wanted, places.shortfall),
                    "berth.no_valid_host");
      }
      is_new = commit_reservation(transaction, chain, reservation, places, old ? old->drawn : 0);
    });
  };
  try_optimism(attempt, [] {
    fail(Fault::kConflict, "Other workloads kept taking the places that were found. Nothing was changed.");
  });
  return is_new;
}

void store_reservation(Transaction& transaction, const Reservation& reservation) {
  kReservations.put(transaction, reservation.name, reservation);
}

void cancel_reservation(Transaction& transaction, const std::string& name) {
  give_up_places(transaction, require_reservation(transaction.fleet(), name).name);
  kReservations.drop(transaction, name);
  tell_of(transaction, "reservation_removed", name);
}

Writer::Job plan_mending(const Fleet& fleet, const Sections& config, const Reservation& reservation) {
  const std::string& name = reservation.name;
  const Timestamp now = unix_time() < reservation.end ? unix_time() : std::min(unix_time(), settled_unix_time());
  // It may have been cancelled or replaced by the time that the job runs.
  const auto if_unchanged = [reservation](std::function<void(Transaction&, Reservation)> job) -> Writer::Job {
    return [reservation, job = std::move(job)](Transaction& transaction) {
      const auto stored = kReservations.get(transaction.fleet(), reservation.name);
      if (stored && std::tie(stored->workload, stored->count, stored->start, stored->end) ==
                        std::tie(reservation.workload, reservation.count, reservation.start, reservation.end))
        job(transaction, *stored);
    };
  };
  if (now - kShownAfterItsEnd >= reservation.end)
    return if_unchanged(
        [](Transaction& transaction, const Reservation& old) { cancel_reservation(transaction, old.name); });
  if (reservation.has_ended) return {};
  if (now >= reservation.end) {
    return if_unchanged([](Transaction& transaction, Reservation ended) {
      ended.has_ended = true;
      give_up_places(transaction, ended.name);
      store_reservation(transaction, ended);
      tell_of(transaction, "reservation_ended", ended.name);
    });
  }
  const Chain& chain = chain_of(config, reservation);
  const std::int64_t due = reservation.places_due(now);
  const std::int64_t held = count_places(fleet, name);
  auto kept = sound_places(fleet, reservation, chain.node_filters);
  const std::int64_t sound = std::ssize(kept);
  if (held == due && sound == due) return {};
  // A group's places bear on each other, so they are all sought together.
  if (reservation.workload.constraints.group || sound > due) kept.clear();
  Places places = find_places(fleet, chain, reservation, due - std::ssize(kept), kept);
  if (held == sound && sound < due && std::ssize(kept) + std::ssize(places.found) <= sound) return {};
  return if_unchanged([places = std::move(places)](Transaction& transaction, const Reservation& stored) {
    for (const std::string& key : places.given_up) transaction.record(DropDocument{kHoldDocuments, key});
    const std::int64_t lacking = stored.places_due(transaction.now()) - count_places(transaction.fleet(), stored.name);
    const bool is_short = take_places(transaction, stored.name, places.found, lacking) < lacking;
    tell_of(transaction, is_short ? "reservation_short" : "reservation_mended", stored.name);
  });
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
  const Node* node = node_of(fleet, {before.allocations});
  if (node == nullptr) return;
  const NodeId freed = node->id;
  // Another window's reservation may have waited for this room too.
  for (const auto& [other, each] : kReservations.rows(fleet)) {
    if (other == name || each->start >= reservation.end) offer_room(transaction, chain_of(config, *each), *each, freed);
  }
}

void draw_on_reservation(Transaction& transaction, const Workload& workload, NodeId node) {
  const Fleet& fleet = transaction.fleet();
  Reservation reservation = drawable(transaction, workload);
  if (auto own = place_on(fleet, reservation, fleet.node(node))) {
    for (std::string& key : holds_in_the_way(fleet, reservation, fleet.node(node), std::move(*own)))
      transaction.record(DropDocument{kHoldDocuments, std::move(key)});
  } else if (count_places(fleet, reservation.name) >= reservation.places_due(transaction.now())) {
    const auto sound = sound_places(fleet, reservation, {});
    std::string spare;
    scan_places(fleet, reservation.name,
                [&](const std::string& key, const Hold& /*hold*/) { return sound.contains(spare = key); });
    transaction.record(DropDocument{kHoldDocuments, spare});
  }
  ++reservation.drawn;
  store_reservation(transaction, reservation);
}

Decision schedule_reserved(Transaction& transaction, const Chain& chain, const Workload& workload,
                           std::size_t explained) {
  const Fleet& fleet = transaction.fleet();
  const Reservation reservation = drawable(transaction, workload);
  // The chain chose the places in their order, so it is asked about the first few nodes, and about more only if it
  // turns those down.
  constexpr std::size_t kFirstNodesAsked = 4;
  Fleet freed = fleet;
  NodeSet own;
  Scope scope{.top = std::max(chain.alternates + 1, explained), .among = &own, .with_parts = true};
  Ranking ranking;
  for (std::size_t nodes = 0, most = std::max(kFirstNodesAsked, explained); ranking.best.empty(); most *= 8) {
    const std::size_t before = nodes;
    scan_places(fleet, reservation.name, [&](const std::string& key, const Hold& hold) {
      const Node* node = node_of(fleet, hold);
      if (node == nullptr || own.contains(node->id)) return true;
      own.insert(node->id);
      for (std::string& other : holds_in_the_way(fleet, reservation, *node, key))
        freed.apply(DropDocument{kHoldDocuments, std::move(other)});
      return ++nodes < most;
    });
    if (nodes == before) break;
    ranking = Evaluation(freed, chain, workload).rank(scope);
  }
  // If the chain now turns all its places down, any other room will do.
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

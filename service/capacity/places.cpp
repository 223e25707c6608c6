#include "service/capacity/places.h"

#include "models/capacity/node_rules.h"
#include "service/scheduler/moves.h"
#include "service/scheduler/packing.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// No name has a line feed.
std::string place_prefix(const std::string& reservation) { return "reservation\n" + reservation + '\n'; }

}  // namespace

std::map<std::string, Hold> holds_of(const Fleet& fleet, const std::string& reservation) {
  const std::string prefix = place_prefix(reservation);
  std::map<std::string, Hold> holds;
  fleet.documents(kHoldDocuments).scan_from(prefix, [&](const std::string& key, const Cow<std::string>& text) {
    if (key.starts_with(prefix)) holds.emplace(key, Hold::parse(*text));
    return key.starts_with(prefix);
  });
  return holds;
}

std::map<std::string, Hold> holds_apart_from(const Fleet& fleet, const Reservation& reservation) {
  std::map<std::string, Hold> holds;
  for (const auto& [name, other] : kReservations.rows(fleet)) {
    const Hold window{.start = other->start, .end = other->end};
    if (name != reservation.name && !window.meets(reservation.start, reservation.end))
      holds.merge(holds_of(fleet, name));
  }
  return holds;
}

std::map<std::string, NodeId> sound_places(const Fleet& fleet, const Reservation& reservation, Filters node_filters) {
  NodeRules rules(fleet, node_filters);
  const NodeRules::Allowed* allowed = rules.allowed(reservation.workload);
  std::map<std::string, NodeId> places;
  std::map<std::pair<Uuid, Symbol>, std::int64_t> given_up;
  for (const auto& [key, hold] : holds_of(fleet, reservation.name)) {
    const auto is_there = [&](const Allocation& each) {
      const Provider* provider = fleet.provider(each.provider);
      const Inventory* inventory = provider != nullptr ? provider->inventory(each.resource) : nullptr;
      return inventory != nullptr && inventory->free() + given_up[{each.provider, each.resource}] >= 0;
    };
    const Node* node =
        std::ranges::all_of(hold.allocations, is_there) ? &node_holding(fleet, hold.allocations) : nullptr;
    if (node != nullptr && node->is_open() && (allowed == nullptr || allowed->contains(node->id))) {
      places.emplace(key, node->id);
    } else {
      for (const Allocation& each : hold.allocations) given_up[{each.provider, each.resource}] += each.amount;
    }
  }
  return places;
}

Places find_places(Fleet fleet, const Chain& chain, const Reservation& reservation, std::int64_t wanted) {
  for (const auto& holds : {holds_of(fleet, reservation.name), holds_apart_from(fleet, reservation)}) {
    for (const auto& entry : holds) fleet.apply(DropDocument{kHoldDocuments, entry.first});
  }
  const std::vector<const Workload*> items(wanted, &reservation.workload);
  const Draft empty(std::move(fleet), chain, items);
  Draft draft = empty;
  Places places;
  std::size_t placed = 0;
  for (; placed < items.size(); ++placed) {
    const Ranking ranking = draft.rank(placed, 1, true);
    if (ranking.best.empty()) break;
    draft.place(placed, ranking.best[0].id);
  }
  // Only a group makes the order matter: its first member may have chosen too small a node.
  if (auto packed = placed < items.size() && reservation.workload.constraints.group ? pack(empty) : std::nullopt) {
    draft = std::move(*packed);
    placed = items.size();
  }
  if (placed < items.size()) places.shortfall = refusal_in_words(refusal(draft.fleet(), chain, reservation.workload));
  for (std::size_t item = 0; item < placed; ++item)
    places.found.push_back({draft.consumer(item).allocations, reservation.start, reservation.end});
  return places;
}

void add_place(Transaction& transaction, const std::string& reservation, const Hold& hold) {
  transaction.record(PutDocument{kHoldDocuments, place_prefix(reservation) + Uuid::ordered().text(), Cow(hold.text())});
}

void replace_places(Transaction& transaction, const std::string& reservation, std::span<const Hold> holds) {
  for (const auto& entry : holds_of(transaction.fleet(), reservation))
    transaction.record(DropDocument{kHoldDocuments, entry.first});
  for (const Hold& hold : holds) add_place(transaction, reservation, hold);
}

}  // namespace berth

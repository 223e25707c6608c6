#include "service/capacity/places.h"

#include "models/capacity/node_rules.h"
#include "service/scheduler/moves.h"
#include "service/scheduler/packing.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// No name has a line feed.
std::string place_prefix(const std::string& reservation) { return "reservation\n" + reservation + '\n'; }

using GivenUp = std::map<std::pair<Uuid, Symbol>, std::int64_t>;

// Null unless its node is open and has room for all its holds but those that are given up.
const Node* honouring_node(const Fleet& fleet, const Hold& hold, const GivenUp& given_up = {}) {
  const auto is_there = [&](const Allocation& each) {
    const Provider* provider = fleet.provider(each.provider);
    const Inventory* inventory = provider != nullptr ? provider->inventory(each.resource) : nullptr;
    const auto freed = given_up.find({each.provider, each.resource});
    return inventory != nullptr && inventory->free() + (freed != given_up.end() ? freed->second : 0) >= 0;
  };
  const Node* node = std::ranges::all_of(hold.allocations, is_there) ? node_of(fleet, hold) : nullptr;
  return node != nullptr && node->is_open() ? node : nullptr;
}

std::vector<std::string> keys_of(const Fleet& fleet, const std::string& reservation, const Uuid& provider = {}) {
  std::vector<std::string> keys;
  const auto add = [&](const std::string& key, const Hold& /*hold*/) {
    keys.push_back(key);
    return true;
  };
  scan_places(fleet, reservation, add, provider);
  return keys;
}

}  // namespace

void scan_places(const Fleet& fleet, const std::string& reservation,
                 const std::function<bool(const std::string& key, const Hold& hold)>& visit, const Uuid& provider) {
  const std::pair first(provider, place_prefix(reservation));
  fleet.holds().scan_from(first, [&](const auto& key, const Cow<Hold>& hold) {
    return key.first == provider && key.second.starts_with(first.second) && visit(key.second, *hold);
  });
}

std::int64_t count_places(const Fleet& fleet, const std::string& reservation) {
  std::int64_t count = 0;
  scan_places(fleet, reservation, [&](const std::string& /*key*/, const Hold& /*hold*/) { return ++count > 0; });
  return count;
}

const Node* node_of(const Fleet& fleet, const Hold& hold) {
  const Uuid& first = hold.allocations.front().provider;
  if (std::ranges::count(hold.allocations, first, &Allocation::provider) == std::ssize(hold.allocations))
    return fleet.tree_of(first);
  const auto is_gone = [&](const Allocation& each) { return fleet.provider(each.provider) == nullptr; };
  return std::ranges::any_of(hold.allocations, is_gone) ? nullptr : &node_holding(fleet, hold.allocations);
}

std::vector<std::string> holds_apart_from(const Fleet& fleet, const Reservation& reservation, const Node* node) {
  if (kReservations.texts(fleet).size() == 1 && kReservations.has(fleet, reservation.name)) return {};
  std::vector<Uuid> providers(node == nullptr ? 1 : 0);
  if (node != nullptr) {
    for (const auto& provider : node->providers) providers.push_back(provider->uuid);
    fleet.sharing_providers().for_each([&](const Uuid& pool, std::monostate) { providers.push_back(pool); });
  }
  std::set<std::string> keys;
  for (const auto& [name, other] : kReservations.rows(fleet)) {
    if (name == reservation.name ||
        Hold{.start = other->start, .end = other->end}.meets(reservation.start, reservation.end))
      continue;
    for (const Uuid& provider : providers)
      std::ranges::move(keys_of(fleet, name, provider), std::inserter(keys, keys.end()));
  }
  return {keys.begin(), keys.end()};
}

std::map<std::string, NodeId> sound_places(const Fleet& fleet, const Reservation& reservation, Filters node_filters) {
  NodeRules rules(fleet, node_filters);
  const NodeRules::Allowed* allowed = rules.allowed(reservation.workload);
  std::map<std::string, NodeId> places;
  GivenUp given_up;
  scan_places(fleet, reservation.name, [&](const std::string& key, const Hold& hold) {
    if (const Node* node = honouring_node(fleet, hold, given_up);
        node != nullptr && (allowed == nullptr || allowed->contains(node->id))) {
      places.emplace_hint(places.end(), key, node->id);
    } else {
      for (const Allocation& each : hold.allocations) given_up[{each.provider, each.resource}] += each.amount;
    }
    return true;
  });
  return places;
}

Places find_places(Fleet fleet, const Chain& chain, const Reservation& reservation, std::int64_t wanted,
                   const std::map<std::string, NodeId>& kept) {
  Places places{keys_of(fleet, reservation.name)};
  std::erase_if(places.given_up, [&](const std::string& key) { return kept.contains(key); });
  for (const auto& keys : {places.given_up, holds_apart_from(fleet, reservation)}) {
    for (const std::string& key : keys) fleet.apply(DropDocument{kHoldDocuments, key});
  }
  const std::vector<const Workload*> items(wanted, &reservation.workload);
  const Draft empty(std::move(fleet), chain, items);
  Draft draft = empty;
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

std::int64_t take_places(Transaction& transaction, const std::string& reservation, std::span<const Hold> holds,
                         std::int64_t most) {
  std::int64_t taken = 0;
  for (auto hold = holds.begin(); hold != holds.end() && taken < most; ++hold) {
    const std::string key = place_prefix(reservation) + Uuid::ordered().text();
    transaction.record(PutDocument{kHoldDocuments, key, Cow(hold->text())});
    honouring_node(transaction.fleet(), *hold) != nullptr ? void(++taken)
                                                          : transaction.record(DropDocument{kHoldDocuments, key});
  }
  return taken;
}

void give_up_places(Transaction& transaction, const std::string& reservation) {
  for (std::string& key : keys_of(transaction.fleet(), reservation))
    transaction.record(DropDocument{kHoldDocuments, std::move(key)});
}

}  // namespace berth

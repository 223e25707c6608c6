// Finding and keeping a reservation's places.
#pragma once

#include "service/capacity/reservations.h"

namespace berth {

// Visits its holds in the order in which they were found, with the keys of their documents, while `visit` returns true.
// With a provider, it visits only those that hold something of that one.
void scan_places(const Fleet& fleet, const std::string& reservation,
                 const std::function<bool(const std::string& key, const Hold& hold)>& visit, const Uuid& provider = {});
std::int64_t count_places(const Fleet& fleet, const std::string& reservation);
// Null if one of its providers is gone.
const Node* node_of(const Fleet& fleet, const Hold& hold);
// The keys of other reservations' holds whose windows do not meet this one's, and with which it may therefore share
// room. With a node, only those that bear on it.
std::vector<std::string> holds_apart_from(const Fleet& fleet, const Reservation& reservation,
                                          const Node* node = nullptr);

// What a search on a snapshot has come to.
struct Places {
  std::vector<std::string> given_up;  // Keys.
  std::vector<Hold> found;
  std::string shortfall;  // Why there are no more, if they are fewer than wanted.
};

// Seeks `wanted` more, beside those whose keys are in `kept`.
Places find_places(Fleet fleet, const Chain& chain, const Reservation& reservation, std::int64_t wanted,
                   const std::map<std::string, NodeId>& kept = {});
// Takes those that still have room, up to `most`, and returns how many.
std::int64_t take_places(Transaction& transaction, const std::string& reservation, std::span<const Hold> holds,
                         std::int64_t most);
void give_up_places(Transaction& transaction, const std::string& reservation);

}  // namespace berth

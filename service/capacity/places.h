// Finding and keeping a reservation's places.
#pragma once

#include "service/capacity/reservations.h"

namespace berth {

// By the keys of their documents.
std::map<std::string, Hold> holds_of(const Fleet& fleet, const std::string& reservation);
// Other reservations' holds whose windows do not meet this one's, and with which it may therefore share room.
std::map<std::string, Hold> holds_apart_from(const Fleet& fleet, const Reservation& reservation);

struct Places {
  std::vector<Hold> found;
  std::string shortfall;  // Why there are no more, if they are fewer than wanted.
};

// As if it held nothing yet.
Places find_places(Fleet fleet, const Chain& chain, const Reservation& reservation, std::int64_t wanted);
void add_place(Transaction& transaction, const std::string& reservation, const Hold& hold);
void replace_places(Transaction& transaction, const std::string& reservation, std::span<const Hold> holds);

}  // namespace berth

// Finding a place for workloads that must move, when the cheapest node for each is not enough.
#pragma once

#include "service/planner/proposal.h"

namespace berth {

inline constexpr Motive kRoomMotive{"room", Need::kRule};

// Each of these returns false, and changes nothing, if it finds no way.

// To the cheapest node, with its affinity group if that must come along.
bool move_away(Proposal& proposal, const Cow<Consumer>& consumer, const Motive& motive, const NodeSet* among = nullptr);
// The same, or else to a node that others leave first.
bool move_away_making_room(Proposal& proposal, const Cow<Consumer>& consumer, const Motive& motive);
// All of them into the room that `among` has now, by the search that packs a batch.
bool repack(Proposal& proposal, std::span<const Cow<Consumer>> consumers, const Motive& motive, const NodeSet& among,
            std::size_t most_work);

// Why it did not move, in words.
std::string why_stranded(const Proposal& proposal, const Cow<Consumer>& consumer, Need need);

}  // namespace berth

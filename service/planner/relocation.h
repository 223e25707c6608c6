// Taking workloads from their nodes to others, in a private copy of the fleet.
#pragma once

#include "service/scheduler/trial.h"

namespace berth {

struct Relocation {
  Cow<Consumer> before;
  NodeId from = 0;
  std::optional<NodeId> to;
  Cow<Consumer> after;
  float gain = 0;             // By how much the summed cost falls.
  AmountsByProvider planned;  // What it should hold there, if that has been settled.
};

// Whether both are members of one group that must stay together.
bool are_bound(const Consumer& a, const Consumer& b);

// Lifts them all and then lands each in turn, so that an affinity group can leave. Fills in the rest of each: without
// `to`, one goes to the cheapest of `among`. If the chain turns one down, it returns false and changes no fleet.
bool move_together(Fleet& fleet, const Chain& chain, std::span<Relocation> moves, const NodeSet* among = nullptr);

// Makes moves that were worked out before, whatever the filters say, and brings their gains up to date.
void repeat_moves(Fleet& fleet, const Chain& chain, std::span<Relocation> moves);

}  // namespace berth

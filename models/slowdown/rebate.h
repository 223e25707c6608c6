// The rebate: what a slot beside a resident would cost anyway, were it left to a later arrival.
//
// Plain greed hands every newcomer the most harmless neighbour, so the workloads that need one find none left. With
// the rebate, the node with the least
//
//   sum over its residents s of (pair_cost(newcomer, s) - rebate[s])
//
// wins, and ties go to the least loaded node. It is a bet on later arrivals: use it for new placements, not for moves.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace berth {

// Later arrivals are expected from this many classes at most, the most frequent ones.
inline constexpr std::size_t kRebateMixClasses = 32;

// excess(a beside b) + excess(b beside a): finite and symmetric.
using PairCost = std::function<float(std::size_t a, std::size_t b)>;

// The rebate for one resident of each class, in the units of `pair_cost`. It may be negative, and is zero while only a
// handful of workloads run.
//
// `running` counts the workloads of each class, and `newcomer` is an index into it. It should list every class of a
// matrix that has at most kRebateMixClasses, running or not. `fill` is the share of the fleet's capacity in use.
// Pure, and calls `pair_cost` at most kRebateMixClasses times per class.
std::vector<float> rebate_per_resident(const PairCost& pair_cost, std::span<const float> running, std::size_t newcomer,
                                       float fill);

}  // namespace berth

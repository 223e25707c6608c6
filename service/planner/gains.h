// A search for as many gains as the budget buys, such as nodes emptied or room made. It takes the cheapest first, again
// and again with other noise, and keeps the best route.
#pragma once

#include <climits>

#include "service/planner/clearing.h"

namespace berth {

struct GainSearch {
  Cells* cells = nullptr;
  Clearing* clearing = nullptr;
  std::function<std::shared_ptr<const std::vector<Clearing::Opening>>(NodeId)> openings;
  // What these hops, which have just been made, gain in all.
  std::function<int(std::span<const Cells::Hop>)> gain_of;
  std::vector<NodeId> sources;  // Ties go to the first.
  bool may_return = false;      // As in `Clearing::clear`.
  int enough = INT_MAX;
};

struct GainStep {
  NodeId node = 0;
  int gain = 0;
  std::vector<Cells::Hop> hops;
};

// It stops once that share of the time limit is left. The model is as it was afterwards.
std::vector<GainStep> find_gains(const GainSearch& search, const Proposal& proposal, double until);

// Makes each step whose moves the proposal allows, if `keeps` then accepts the outcome. A hop that the proposal refuses
// is barred in `cells`, which is brought up to date. Returns whether every step was made. `limit` is as in
// `is_within_slowdown`.
bool replay_steps(Proposal& proposal, Cells& cells, std::span<const GainStep> steps, const Motive& motive, double limit,
                  const std::function<bool(Proposal& outcome, const GainStep& step)>& keeps);

}  // namespace berth

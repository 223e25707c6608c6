// Whether a plan still holds in the fleet as it is now.
#pragma once

#include "service/planner/plan.h"
#include "service/planner/relocation.h"

namespace berth {

inline constexpr std::string_view kCalledOff = "its drain was called off";

struct Review {
  std::vector<Relocation> holding;           // In the plan's order.
  std::map<std::size_t, std::string> stale;  // Why the others do not hold, by their place in the plan.
  bool has_lost_its_gain = false;            // Then the moves for its goal are among the stale.

  // Why the plan cannot be applied whole; empty if it can.
  [[nodiscard]] std::string objection(const Plan& plan) const;
};

// It passes over the moves whose places are in `ended`.
Review review_plan(const Fleet& fleet, const Chain& chain, const Plan& plan, const std::set<std::size_t>& ended = {});

// Records the moves that hold as done.
void record_moves(Transaction& transaction, const Review& review);
// Records them all, or throws Error (conflict) if the plan no longer holds.
void apply_plan(Transaction& transaction, const Chain& chain, const Plan& plan);

}  // namespace berth

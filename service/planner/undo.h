// A plan that takes moves back.
#pragma once

#include "service/planner/plan.h"

namespace berth {

inline constexpr std::string_view kUndoCause = "undo";

// The last of `made` goes back first, whatever the cool-down. Every rule still holds, so some may have to stay.
Plan plan_undoing(const Fleet& fleet, const Chain& chain, const PlanRequest& request,
                  std::span<const PlannedMove> made);

}  // namespace berth

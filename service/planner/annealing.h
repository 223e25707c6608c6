// Simulated annealing over a layout, after IADA (Meyer et al., 2022), but with uphill steps and a price on moves.
#pragma once

#include "service/planner/layout.h"
#include "service/planner/plan.h"

namespace berth {

// Returns the best displacements that it saw, and leaves the layout wherever it ended.
std::vector<Layout::Step> anneal(Layout& layout, const PlanRequest& request, std::size_t budget, double seconds);

}  // namespace berth

// Simulated annealing over a layout, after IADA (Meyer et al., 2022), but with uphill steps and a price on moves.
#pragma once

#include "service/planner/layout.h"
#include "service/planner/plan.h"

namespace berth {

struct Annealed {
  std::vector<Layout::Step> displacements;  // The best that it saw.
  bool was_hurried = false;                 // Time ended it before each item had had its rounds.
};

// It leaves the layout wherever it ended.
Annealed anneal(Layout& layout, const PlanRequest& request, std::size_t budget, double seconds);

}  // namespace berth

// Turns a layout into the fewest moves that reach one as good, in an order in which they can be made.
#pragma once

#include "service/planner/layout.h"

namespace berth {

struct Sequence {
  std::vector<Layout::Step> steps;
  std::vector<float> gains;
  double cost_change = 0;
};

// Leaves the layout as the sequence does. Moves that no order allows are dropped.
Sequence sequence(Layout& layout, std::vector<Layout::Step> displacements, double min_gain);

}  // namespace berth

// Turns a layout into the fewest moves that reach one as good, in an order in which they can be made.
#pragma once

#include "service/planner/layout.h"

namespace berth {

// Those that gain most come first. Moves that no order allows are dropped.
std::vector<Layout::Step> sequence(Layout& layout, std::vector<Layout::Step> displacements);

}  // namespace berth

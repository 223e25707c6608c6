// One policy's run through a trace, in simulated time.
#pragma once

#include "sim/strategy.h"
#include "sim/world.h"

namespace berth::sim {

struct Outcome {
  Measures measures;
  std::size_t refusals = 0;
  std::size_t moves = 0;
};

// At one instant departures come first, then arrivals, then the planner. Moves take no time.
Outcome replay(const Scenario& scenario, const World& world, const Strategy& strategy);

}  // namespace berth::sim

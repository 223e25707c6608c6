// All that is the same for every policy of a replay.
#pragma once

#include "sim/meter.h"
#include "sim/scenario.h"
#include "sim/trace.h"

namespace berth::sim {

struct World {
  Fleet fleet;  // At the start, holding only what the scheduler knows.
  Yardstick yardstick;
  std::vector<Arrival> arrivals;
  double duration_s = 0;
  std::vector<std::string> notes;
};

// Reads [fleet], [truth], [knowledge], [class:NAME], [trace] and [energy]. Throws Error, naming the file and line.
World read_world(Scenario& scenario, const DegradationIndexes& indexes);

}  // namespace berth::sim

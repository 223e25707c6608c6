// The experiment `replay`: one trace under each policy, side by side.
#pragma once

#include "sim/scenario.h"

namespace berth::sim {

Report compare_replays(Scenario& scenario);

}  // namespace berth::sim

// The kinds of scenario.
#pragma once

#include "sim/report.h"
#include "sim/scenario.h"

namespace berth::sim {

Report compare_boost(Scenario& scenario);
Report compare_iada(Scenario& scenario);
Report compare_qoe(Scenario& scenario);
Report compare_replays(Scenario& scenario);
Report compare_ts_dtw(Scenario& scenario);

}  // namespace berth::sim

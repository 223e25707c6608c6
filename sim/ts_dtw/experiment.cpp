#include "sim/experiments.h"

namespace berth::sim {

Report compare_ts_dtw(Scenario& /*scenario*/) { return {}; }

}  // namespace berth::sim

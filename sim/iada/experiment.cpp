#include "sim/experiments.h"

namespace berth::sim {

Report compare_iada(Scenario& /*scenario*/) { return {}; }

}  // namespace berth::sim

#include "sim/experiments.h"

namespace berth::sim {

Report compare_qoe(Scenario& /*scenario*/) { return {}; }

}  // namespace berth::sim

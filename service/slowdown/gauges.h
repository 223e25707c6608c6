// Load and slowdown by zone or by node, for /metrics.
#pragma once

#include "base/metrics.h"
#include "core/fleet.h"

namespace berth {

// Where nothing is known there is no series. Throws Error unless `by` is zone or node.
void add_load_gauges(std::vector<Metrics::Family>& families, const Fleet& fleet, const DegradationIndexes& indexes,
                     const std::string& by);

}  // namespace berth

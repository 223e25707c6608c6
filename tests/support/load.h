// Measured load for test fleets.
#pragma once

#include "models/demand/measured_load.h"
#include "tests/support/fleets.h"

namespace berth {

// A sample that has seen all of the node's present claims.
inline MeasuredLoad::Reading load_reading(const Fleet& fleet, std::string_view name, float cpu, float pressure = NAN,
                                          double time = 100) {
  const Node& node = *fleet.find_node(name);
  const float covered = claimed_cpus(fleet.page_of(node.id), node.id % kPageRows);
  return {node.root().uuid, time, cpu, pressure, covered, physical_cores(node)};
}

inline void record_load(Fleet& fleet, const std::vector<MeasuredLoad::Reading>& readings) {
  MeasuredLoad load = measured_load(fleet);
  load.record(fleet, readings);
  fleet.overlays().set(std::make_shared<const MeasuredLoad>(std::move(load)));
}

}  // namespace berth

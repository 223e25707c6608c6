// Did a plan help? What the samples say of the nodes that it touched, before its first move and after its last.
#pragma once

#include "service/demand/tracker.h"
#include "service/plans/progress.h"
#include "service/telemetry/store.h"

namespace berth {

struct PlanOutcome {
  double hours = 0;  // That "after" covers so far, up to a day. "Before" is the same hours a day earlier, if it can be.
  std::vector<NodeChange> nodes;
};

// Nothing while a move waits or runs, or until there are samples from both sides.
std::optional<PlanOutcome> measure_outcome(const Fleet& fleet, const StoredPlan& stored,
                                           std::span<const MoveProgress> progress, const DemandTracker& demand,
                                           const TelemetryStore& telemetry, Timestamp now);

// Of several nodes: the load of the busiest, and the wait of all their work together.
CoreUse overall_use(std::span<const NodeChange> nodes, CoreUse NodeChange::* side);
double mean_load(std::span<const NodeChange> nodes, CoreUse NodeChange::* side);

}  // namespace berth

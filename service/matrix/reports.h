// Turns what is reported about a running workload into an observation, with the ledger's help.
#pragma once

#include <optional>

#include "core/fleet.h"
#include "models/matrix/learner.h"

namespace berth {

struct TypedObservation {
  Symbol node_type;
  Observation observation;
};

// Nothing if it teaches nothing about pairs: the workload is alone or moving, or it or a neighbour has no class.
std::optional<TypedObservation> observe_slowdown(const Fleet& fleet, const Consumer& workload, float slowdown);

// Nothing if its class's curve does not give the QoE at one slowdown.
std::optional<float> slowdown_at_qoe(const Fleet& fleet, const Consumer& workload, float qoe);

}  // namespace berth

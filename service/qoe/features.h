// Lays a node's samples and a workload's own side by side, as a QoE model reads them.
#pragma once

#include "core/fleet.h"
#include "service/telemetry/store.h"

namespace berth {

// A workload's metrics go by this prefix where a node's may have the same names.
inline constexpr std::string_view kOwnMetricPrefix = "workload_";

// What workloads of a class usually measure.
using ClassProfile = std::map<std::string, float, std::less<>>;

// The node's columns for `features`, and the profile's value for each that the node lacks. No rows unless the node
// has at least half of those that the profile does not explain.
Series model_input(const Series& node, const ClassProfile& profile, const std::vector<std::string>& features);

// CSV for `berth train qoe --target qoe --time time`: for each workload of the class that has reported QoE, its node's
// samples, with its own latest ones and the QoE reported until the next.
std::string training_csv(const Fleet& fleet, const TelemetryStore& telemetry, const Symbol& workload_class);

}  // namespace berth

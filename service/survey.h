// How the workloads of a snapshot fare where they run, for people to look at.
#pragma once

#include "models/qoe_forecast.h"
#include "service/planner/layout.h"
#include "service/telemetry/store.h"

namespace berth {

struct Resident {
  const Consumer* workload = nullptr;
  Cohort cohort;
  float slowdown = 1;
  float qoe = NAN;  // Its last report, or else the prediction.
  std::string_view qoe_source;
  float points_lost = 0;  // Against its QoE alone, as on a five-point scale.
  QoeObjective objective;

  [[nodiscard]] bool misses_objective() const { return !std::isnan(qoe) && objective.shortfall(qoe) > 0; }
};

// For one thread. The arguments must outlive it.
class Survey {
 public:
  // Reports of QoE count from the time `fresh_since` on.
  Survey(const Fleet& fleet, const DegradationIndexes& indexes, const TelemetryStore& telemetry, double fresh_since);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  std::vector<Resident> residents(const Node& node);
  // What one workload of `neighbour` adds to the slowdown of one of `sufferer`.
  float harm(const Node& node, const Cohort& sufferer, const Cohort& neighbour);
  // What it adds to the slowdowns of all its neighbours together.
  float inflicted(const Node& node, const Cohort& neighbour);

 private:
  Resident assess(const Node& node, const Consumer& workload, std::int64_t vcpus);

  Workload nobody_;
  Question question_;
  const TelemetryStore* telemetry_;
  double fresh_since_;
  HarmEstimate pairs_;
  QoeForecast qoe_;
};

// The share in use of the node's fullest resource, over its whole tree.
double fullest_share(const Node& node);

}  // namespace berth

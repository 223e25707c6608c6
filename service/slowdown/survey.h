// How the workloads of a snapshot fare where they run, for people to look at.
#pragma once

#include "models/qoe/forecast.h"
#include "service/telemetry/store.h"

namespace berth {

struct Resident {
  const Consumer* workload = nullptr;
  Occupant occupant;
  Slowdown slowdown;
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
  [[nodiscard]] const Fleet& fleet() const { return question_.fleet; }
  SlowdownModel& model() { return model_; }
  // What one workload adds to the slowdowns of all its neighbours together.
  float inflicted(const Node& node, const Occupant& neighbour);

 private:
  Resident assess(const Node& node, const Consumer& workload, const Residence& home);

  Workload nobody_;
  Question question_;
  const TelemetryStore* telemetry_;
  double fresh_since_;
  SlowdownModel model_;
  QoeForecast qoe_;
};

// Of the residents whose slowdown is known.
struct KnownSlowdowns {
  double sum = 0;
  double count = 0;
  double worst = NAN;
};
KnownSlowdowns known_slowdowns(SlowdownModel& model, const Node& node);

// "samples"; "node" for a share of what its node reports; or "typical" for a guess from workloads like it.
std::string_view demand_source(const Fleet& fleet, const Tenant& tenant);

// The share of the node's cores that is wanted, on average; NaN without samples.
float load_share(const Node& node);
// The same in the last three hours, without guesses. NaN if no sample is as new as that.
float present_load_share(const Fleet& fleet, const Node& node);
// The hour of the forecast in which most is wanted.
std::size_t busiest_hour(const NodeDemand& demand);
// The share of its memory that is in use at present, or of its link or disk on average; NaN if that is not known.
float supply_share(const Node& node, Supply supply);
// "cpu" or a supply: that of which the greatest share is wanted in its busiest hour. Empty without samples.
std::string_view scarcest_resource(const Node& node);
// The share in use of the node's fullest resource, over its whole tree.
double fullest_share(const Node& node);

}  // namespace berth

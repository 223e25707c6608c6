// Finds the workloads that have missed their QoE objective for too long.
#pragma once

#include "models/qoe/forecast.h"
#include "service/planner/rescue.h"
#include "service/telemetry/store.h"

namespace berth {

// Nothing if there is no way to tell.
std::optional<QoeEffect> predicted_qoe(const Fleet& fleet, const Consumer& workload, const DegradationIndexes& indexes);

// For one thread. It has no clock of its own, so the simulator runs it too.
class BreachTracker {
 public:
  struct Round {
    double now = 0;
    double expiry_seconds = 0;
    double patience_seconds = 0;
  };

  std::vector<Sufferer> update(const Fleet& fleet, const TelemetryStore& telemetry, const DegradationIndexes& indexes,
                               const Round& round);
  // With those that are not overdue yet.
  [[nodiscard]] std::size_t in_breach() const { return breaches_.size(); }

 private:
  struct Breach {
    NodeId node = 0;
    double since = 0;
    float qoe = 0;
  };
  using Breaches = std::map<Uuid, Breach>;

  static Breaches predicted(const Fleet& fleet, const DegradationIndexes& indexes, double now);
  void overrule_by_reports(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round, Breaches& found);

  Breaches breaches_;
};

}  // namespace berth

// Keeps each modelled class's predictions current for every node, and holds them against reports.
#pragma once

#include <deque>
#include <set>

#include "models/qoe/model.h"
#include "models/qoe/predictions.h"
#include "service/ledger/stored_models.h"
#include "service/qoe/drift.h"
#include "service/qoe/features.h"

namespace berth {

// Of a class's model among the ledger's.
inline std::string qoe_model_key(std::string_view workload_class) { return "qoe/" + std::string(workload_class); }

// For one thread. It has no clock of its own, so the simulator runs it too.
class QoeForecaster {
 public:
  struct Round {
    double now = 0;
    double expiry_seconds = 0;
    double work_seconds = INFINITY;  // Nodes that do not get their turn come first in the next round.
  };

  // Returns the new predictions, unless nothing has changed.
  std::optional<QoePredictions> refresh(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round);

 private:
  struct Modelled {
    std::shared_ptr<const QoeModel> model;
    DriftWatch drift;
    ClassPredictions predictions;
    ClassProfile profile;
  };

  bool adopt_models(const Fleet& fleet);
  void learn_profiles(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round);
  bool predict_nodes(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round);
  bool check_reports(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round);

  StoredModels<QoeModel> models_;
  std::map<Symbol, Modelled> classes_;
  std::deque<Uuid> queue_;
  std::set<Uuid> queued_;
  std::uint64_t node_revision_ = 0;
  std::uint64_t report_revision_ = 0;
  std::map<Uuid, double> checked_until_;  // For each workload, the time of the last report that was compared.
  double profiled_at_ = -INFINITY;
  double oldest_ = INFINITY;  // Of all predictions.
};

}  // namespace berth

// The running service, apart from HTTP: its ledger, configuration and records. Safe on any thread.
#pragma once

#include <memory>
#include <mutex>

#include "service/config/config.h"
#include "service/learning/learning.h"
#include "service/metrics.h"
#include "service/planner/rebalancer.h"
#include "service/scheduler/decision_log.h"
#include "service/ticker.h"
#include "service/writer.h"

namespace berth {

class Arbiter;
class DemandTracker;
class Feedback;
class Historian;
class Profiler;
class TelemetryIntake;
class TelemetryStore;

class Service {
 public:
  // Loads the ledger, or throws Error.
  Service(Config config, std::unique_ptr<Store> store, Courier courier = {});
  ~Service();

  [[nodiscard]] std::shared_ptr<const Config> config() const;
  // Requests under way finish with the configuration that they started with.
  void reconfigure(Config config);

  Writer& writer() { return writer_; }
  Arbiter& arbiter() { return *arbiter_; }
  Replicas& replicas() { return replicas_; }
  Rebalancer& rebalancer() { return rebalancer_; }
  Learning& learning() { return learning_; }
  const TelemetryStore& telemetry();
  TelemetryIntake& intake();
  DemandTracker& demand();
  Feedback& feedback();
  Profiler& profiler();
  Historian& historian();
  Metrics& metrics() { return metrics_; }
  // With the fleet's gauges brought up to date.
  std::string render_metrics();

  void record(DecisionLog::Entry entry);
  [[nodiscard]] const DecisionLog& decisions() const { return decisions_; }

 private:
  struct Analysts;

  void expire_due_moves();

  mutable std::mutex config_mutex_;
  std::shared_ptr<const Config> config_;
  Metrics metrics_;
  Metrics::Counter placements_;
  Metrics::Counter refusals_;
  DecisionLog decisions_;
  std::unique_ptr<Arbiter> arbiter_;  // It outlasts the writer, whose jobs report to it.
  Writer writer_;
  Replicas replicas_;
  Rebalancer rebalancer_;
  Learning learning_;
  std::unique_ptr<Analysts> analysts_;
  Ticker move_expiry_;
};

}  // namespace berth

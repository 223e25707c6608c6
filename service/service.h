// The running service, apart from HTTP: its ledger, configuration and records. Safe on any thread.
#pragma once

#include <memory>
#include <mutex>

#include "base/metrics.h"
#include "base/ticker.h"
#include "service/capacity/gauges.h"
#include "service/capacity/upkeep.h"
#include "service/config/config.h"
#include "service/events/followers.h"
#include "service/kubernetes/named_victims.h"
#include "service/ledger/writer.h"
#include "service/matrix/learning.h"
#include "service/plans/progress.h"
#include "service/plans/rebalancer.h"
#include "service/shadow_log.h"

namespace berth {

class DemandTracker;
class Feedback;
class TsDtwJob;
class IadaProfiler;
class Placer;
class TelemetryIntake;
class TelemetryStore;

class Service {
 public:
  // Loads the ledger, or throws Error.
  Service(Config config, std::unique_ptr<Store> store, PlanSender send_plan = {});
  ~Service();

  [[nodiscard]] std::shared_ptr<const Config> config() const;
  // Requests under way finish with the configuration that they started with.
  void reconfigure(Config config);

  Writer& writer() { return writer_; }
  Placer& placer() { return *placer_; }
  Replicas& replicas() { return replicas_; }
  Rebalancer& rebalancer() { return rebalancer_; }
  MatrixLearning& learning() { return learning_; }
  const TelemetryStore& telemetry();
  TelemetryIntake& intake();
  DemandTracker& demand();
  Feedback& feedback();
  IadaProfiler& profiler();
  TsDtwJob& ts_dtw();
  FeedFollowers& followers() { return followers_; }
  ShadowLog& shadow_log() { return shadow_log_; }
  kubernetes::NamedVictims& named_victims() { return named_victims_; }
  Metrics& metrics() { return metrics_; }
  // With the fleet's gauges brought up to date.
  std::string render_metrics(std::vector<Metrics::Family> passing = {});

 private:
  struct TelemetryJobs;

  void keep_up();
  void probe_storage();
  void record_extra_names();

  mutable std::mutex config_mutex_;
  std::shared_ptr<const Config> config_;
  Metrics metrics_;
  ShadowLog shadow_log_{metrics_};
  kubernetes::NamedVictims named_victims_;
  std::unique_ptr<Placer> placer_;  // It outlasts the writer, whose jobs report to it.
  Writer writer_;
  Replicas replicas_;
  Rebalancer rebalancer_;
  MatrixLearning learning_;
  std::unique_ptr<TelemetryJobs> telemetry_jobs_;
  FeedFollowers followers_{writer_};
  CapacityGauges capacity_gauges_;
  Stopwatch since_probe_;  // These three are the ticker's own.
  ProgressWatch plan_progress_;
  CapacityUpkeep capacity_upkeep_;
  Ticker upkeep_;
};

}  // namespace berth

// The running service, apart from HTTP: its ledger, its configuration and its jobs. Safe on any thread.
#pragma once

#include "service/capacity/gauges.h"
#include "service/config/config.h"
#include "service/jobs/job.h"
#include "service/kubernetes/named_victims.h"
#include "service/shadow_log.h"

namespace berth {

class Placer;

class Service {
 public:
  // Loads the ledger, or throws Error.
  Service(Config config, std::unique_ptr<Store> store);
  ~Service();

  [[nodiscard]] std::shared_ptr<const Config> config() const;
  // Requests under way finish with the configuration that they started with.
  void reconfigure(Config config);

  Writer& writer() { return writer_; }
  const Replicas& replicas() { return replicas_; }
  Placer& placer() { return *placer_; }
  const TelemetryStore& telemetry() { return telemetry_; }
  ShadowLog& shadow_log() { return shadow_log_; }
  kubernetes::NamedVictims& named_victims() { return named_victims_; }
  Metrics& metrics() { return metrics_; }
  template <typename Job>
  Job& job() {
    return jobs_.get<Job>();
  }
  // With the fleet's gauges brought up to date.
  std::string render_metrics(std::vector<Metrics::Family> passing = {});

 private:
  mutable std::mutex config_mutex_;
  std::shared_ptr<const Config> config_;
  Metrics metrics_;
  ShadowLog shadow_log_{metrics_};
  kubernetes::NamedVictims named_victims_;
  CapacityGauges capacity_gauges_;
  TelemetryStore telemetry_;
  std::unique_ptr<Placer> placer_;  // It outlasts the writer, whose jobs report to it.
  Writer writer_;
  Replicas replicas_{writer_};
  Jobs jobs_;
};

}  // namespace berth

// Takes samples in, keeps the fleet's measured load current, and lets both expire.
#pragma once

#include "base/ticker.h"
#include "models/demand/measured_load.h"
#include "service/demand/tracker.h"
#include "service/jobs/job.h"
#include "service/telemetry/store.h"

namespace berth {

// Safe on any thread.
class TelemetryIntake {
 public:
  explicit TelemetryIntake(const JobContext& context);
  ~TelemetryIntake();

  // Passes them on to the profiles and the other replicas too. Returns how many found no room. Throws Error.
  std::size_t take(const Fleet& fleet, std::span<const Sample> samples);
  // For the profiles alone.
  void take_history(const Fleet& fleet, std::span<const Sample> samples);
  void take_from_replica(std::string_view encoded);
  // Calls `done` once decisions see all that was taken so far.
  void when_in_force(Writer::Done done);

 private:
  [[nodiscard]] float covered_cpus(const Fleet& fleet, const Node& node, double time) const;
  std::size_t keep(const Fleet& fleet, std::span<const Sample> samples);
  void publish(Transaction& transaction);
  void expire();

  JobContext context_;
  DemandTracker* demand_ = &context_.jobs->get<DemandTracker>();
  Metrics::Counter taken_;
  Metrics::Counter dropped_;
  Metrics::Gauge series_;
  Metrics::Gauge bytes_;
  std::mutex mutex_;
  std::map<Uuid, MeasuredLoad::Reading> unpublished_;
  Ticker ticker_;
};

}  // namespace berth

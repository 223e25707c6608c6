// Decides which window to read next, and hands its samples to the service.
#pragma once

#include "base/clock.h"
#include "connectors/prometheus/progress.h"
#include "connectors/prometheus/window_reader.h"
#include "service/demand/intake.h"
#include "service/jobs/job.h"

namespace berth::prom {

// For one thread, on the leader. The configuration must outlive it.
class Importer {
 public:
  Importer(const JobContext& context, TelemetryIntake& intake, DemandTracker& demand, const PrometheusConfig& config,
           std::stop_token stop);

  // Each reads a window if one is due, and returns whether it did. After an exception, the same window is due again.
  bool read_new();
  bool read_history();
  [[nodiscard]] bool finds_nothing() const { return reader_.finds_nothing(); }

 private:
  void take_on_newcomers(const Fleet& fleet);
  Timestamp start_of_history(const Fleet& fleet, const SubjectIds& subjects, Timestamp from);
  // Returns how many samples it found.
  std::size_t read_window(const Fleet& fleet, const TimeRange& range, const WindowReader::SubjectTest& is_wanted,
                          const Progress& reached);
  void show_progress() const;

  JobContext context_;
  TelemetryIntake* intake_;
  DemandTracker* demand_;
  const PrometheusConfig* config_;
  WindowReader reader_;
  Metrics::Counter samples_;
  Metrics::Gauge newest_;
  Metrics::Gauge history_left_;
  Progress progress_;
  SubjectIds members_;  // Of the pass under way.
  bool has_read_new_ = false;
  Timestamp last_tried_ = 0;  // Where the latest window of history began.
  std::size_t samples_in_pass_ = 0;
  std::size_t largest_ledger_ = 0;  // In nodes and workloads, at any look for newcomers.
  Stopwatch since_look_;
};

}  // namespace berth::prom

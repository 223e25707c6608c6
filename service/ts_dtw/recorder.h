// Makes a history record of a node whenever a workload on it finishes with a known slowdown.
#pragma once

#include "models/ts_dtw/record.h"
#include "service/jobs/job.h"

namespace berth {

// For one thread. It sees workloads only at its rounds, and only on nodes with fresh telemetry.
class HistoryRecorder {
 public:
  explicit HistoryRecorder(const JobContext& context);

  void gather();

 private:
  [[nodiscard]] std::optional<HistoryRecord> record_of(const Fleet& fleet, const Node& before, double now) const;
  [[nodiscard]] float final_slowdown(const Fleet& fleet, const Consumer& finished, double now) const;
  void note_starts(const Fleet& fleet, std::span<const Node* const> nodes);
  void store(const std::vector<HistoryRecord>& records, std::size_t most) const;

  const JobContext* context_;
  Metrics::Counter gathered_;
  Snapshot previous_;
  std::map<Uuid, Timestamp> started_;  // Of the workloads whose class has a solo run time.
};

}  // namespace berth

// Turns the exporters' series in a window of time into samples of the ledger's nodes and workloads.
#pragma once

#include <set>

#include "connectors/prometheus/range_client.h"
#include "core/fleet.h"
#include "service/telemetry/sample.h"

namespace berth::prom {

// For one thread. The configuration must outlive it.
class WindowReader {
 public:
  WindowReader(const PrometheusConfig& config, Metrics& metrics, std::stop_token stop);

  using SubjectTest = std::function<bool(const Uuid&)>;  // Empty passes all.
  using TakeSamples = std::function<void(std::span<const Sample>)>;
  // Once the whole window is read, `take` gets one sample for each subject and time, some nodes at a time. Throws
  // ReadFailure.
  void read(const Fleet& fleet, const TimeRange& range, bool is_newest, const SubjectTest& is_wanted,
            const TakeSamples& take);
  // Whether the newest window had no series of any of the ledger's nodes and workloads.
  [[nodiscard]] bool finds_nothing() const { return finds_nothing_; }
  // The longest window, in whole hours, whose samples take a bounded amount of memory.
  [[nodiscard]] Timestamp window_seconds(const Fleet& fleet) const;

 private:
  class Table;

  void read_exporter(const PrometheusExporter& exporter, Table& table);
  void report_matches(const Table& table);
  void report_unmatched(const PrometheusExporter& exporter, const Fleet& fleet, const std::set<std::string>& names);

  const PrometheusConfig* config_;
  Metrics* metrics_;
  RangeClient client_;
  Metrics::Counter unmatched_;
  std::size_t subjects_seen_ = 0;  // In the latest window, whether the ledger has them or not.
  std::set<std::string> complained_of_;
  bool finds_nothing_ = false;
  std::optional<std::size_t> exporters_matched_;
};

}  // namespace berth::prom

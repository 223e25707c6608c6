// The prometheus_* keys of [telemetry]: where to read samples, and by which queries.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "core/metric_names.h"

namespace berth {

struct PrometheusQuery {
  enum class Metric : std::uint8_t {
    kCpu,
    kCpuWait,
    kMemory,
    kNetwork,
    kDisk,
    kLinkBusy,
    kDiskBusy,
    kMemoryStall,
    kIoStall,
    kSwap,
    kLinkSpeed,
    kCores
  };
  static constexpr std::array<std::string_view, 12> kMetricNames{
      kCpuMetric, kCpuWaitMetric,    kMemoryMetric, kNetworkMetric, kDiskMetric,      "netp",
      "blk",      "memory_pressure", "io_pressure", kSwapMetric,    kLinkSpeedMetric, kPhysicalCoresMetric};

  std::string name;  // As in its setting's key, such as libvirt_cpu.
  Metric metric = Metric::kCpu;
  bool is_per_cent = false;  // Otherwise it gives cores or bytes, of which the ledger has the whole.
  std::string text;

  // The others are kept as the query gives them.
  [[nodiscard]] bool is_of_the_ledgers_size() const { return metric <= Metric::kMemory; }
  bool operator==(const PrometheusQuery&) const = default;
};

struct PrometheusExporter {
  std::string name;
  bool describes_nodes = false;
  // Tried in turn for the subject's name. "namespace/pod" stands for two labels' values with a slash between them.
  std::vector<std::string> labels;
  // Tried last. Its value is a name that anyone may choose, so it counts only for a series from the workload's own
  // node.
  std::string local_label;
  // Its series lend their labels to the others of the same `instance` and `domain`. It may be empty.
  std::string names_query;
  std::vector<PrometheusQuery> queries;

  bool operator==(const PrometheusExporter&) const = default;
};

struct PrometheusConfig {
  std::string url;  // Empty: berth contacts nothing.
  std::string token;
  std::string token_file;
  std::string username;
  std::string password;
  std::string ca_file;
  std::string tenant;  // For X-Scope-OrgID, which Mimir and Cortex need.
  std::int64_t history_days = 28;
  double timeout_seconds = 60;
  double retry_seconds = 30;
  double newcomer_pause_seconds = 900;
  std::vector<PrometheusExporter> exporters;

  bool operator==(const PrometheusConfig&) const = default;
};

// In their texts, $range stands for the window of a rate, and $labels for the labels that the operator chose.
std::vector<PrometheusExporter> ready_prometheus_exporters();

PrometheusConfig read_prometheus(Options& telemetry);

}  // namespace berth

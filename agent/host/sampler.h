// Measures a host and its workloads, round by round. For one thread.
#pragma once

#include <functional>
#include <optional>

#include "agent/host/host_probe.h"
#include "agent/host/metrics.h"
#include "agent/host/workload_probe.h"

namespace berth::agent {

struct SamplerOptions {
  std::string root;  // Stands before /proc, /sys and /run.
  Wanted wanted;
  std::set<int> cpus;  // Those that make up the node; empty for all.
  Scales scales;
  std::size_t perf_reads = 500;  // In a round, on average; 0 leaves the processor's counters alone.
  bool makes_resctrl_groups = false;
  std::function<std::string()> scrape;  // If set, gives node-exporter's text, from which the node is measured.
};

struct Measured {
  std::string workload;  // Empty for the node.
  std::vector<Metric> metrics;
};

// What the host has and runs.
struct Census {
  struct Size {
    std::int64_t vcpus = 0;  // 0 is unknown.
    std::int64_t memory_mb = 0;
    bool operator==(const Size&) const = default;
  };
  Size host;
  std::map<std::string, Size> workloads;  // Without a size if another system records them.

  bool operator==(const Census&) const = default;
};

struct LedgerSize {
  double vcpus = kMissing;
  double memory_bytes = kMissing;
  bool may_be_exceeded = false;
};
using LedgerSizes = std::map<std::string, LedgerSize>;

class Sampler {
 public:
  explicit Sampler(SamplerOptions options);

  // `now` is in seconds on a steady clock. Rates need two readings, so the first round gives nothing.
  std::vector<Measured> round(double now, const LedgerSizes& ledger);
  [[nodiscard]] const Census& census() const { return census_; }

 private:
  struct Watched {
    WorkloadProbe probe;
    ProcessorCounters processor;
    std::optional<Counters> last;
  };

  void survey(double now);
  void update_processor_counters(double now);
  std::vector<Metric> measure_node(const HostInterval& local, double seconds, const Waiting& of_workloads);

  SamplerOptions options_;
  Cgroups cgroups_;
  Resctrl resctrl_;
  MachineMonitors monitors_{options_.root};
  std::optional<EventPair> cache_events_ = last_level_cache_events(read_text(options_.root + "/proc/cpuinfo"));
  HostProbe host_;
  ProcessorCounters processor_;
  std::map<std::string, Watched> watched_;
  Census census_;
  HostCounters last_;
  HostCounters last_scraped_;
  double last_time_ = 0;
  std::size_t rounds_ = 0;
};

}  // namespace berth::agent

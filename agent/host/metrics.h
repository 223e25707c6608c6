// Turns two readings into IADA's and TS-DTW's metrics.
#pragma once

#include "agent/host/counters.h"
#include "agent/host/perf.h"

namespace berth::agent {

struct Metric {
  std::string_view name;
  std::string_view source;  // What a host needs for it.
  double value = kMissing;
};

// What counts as 100 per cent where the kernel does not say.
struct Scales {
  double cpus = kMissing;  // Of a workload without a limit; NaN is the whole host.
  double link_megabits = 1000;
  double memory_gigabytes_per_second = 50;
  double disk_megabytes_per_second = 500;
};

// Threads that were ready but did not run, on average, and those of them that their own quota held back.
struct Waiting {
  double all = 0;
  double throttled = 0;

  [[nodiscard]] double share_for_cores() const { return throttled > 0 ? 1 - (throttled / all) : 1; }
};

// What a host did between two readings. Its workloads are measured against this.
class HostInterval {
 public:
  HostInterval(const HostCounters& before, const HostCounters& after, double seconds, const Scales& scales,
               double cache_bytes);

  [[nodiscard]] std::vector<Metric> of_node(const ProcessorRates& processor, const Waiting& of_workloads) const;
  [[nodiscard]] Waiting waiting(const Counters& before, const Counters& after, const Allowance& allowance) const;
  [[nodiscard]] std::vector<Metric> of_workload(const Counters& before, const Counters& after,
                                                const Allowance& allowance, const ProcessorRates& processor) const;

 private:
  // Per cent.
  struct Use {
    double cpu = kMissing;
    double cpu_wait = kMissing;
    double memory = kMissing;
    double disk = kMissing;
  };

  [[nodiscard]] double full_cpus(const Allowance& allowance) const;
  [[nodiscard]] Counters rates(const Counters& before, const Counters& after) const;
  [[nodiscard]] std::vector<Metric> metrics(const Counters& rate, const Use& use,
                                            const ProcessorRates& processor) const;

  double seconds_;
  Scales scales_;
  double cache_bytes_;
  double cpus_;
  double memory_bytes_;
  double link_bytes_per_second_;
  Counters rate_;
  std::array<Metric, 3> of_host_alone_;
  double cpu_busy_;  // These three are shares of 1.
  double softirq_busy_;
  double disk_busy_ = kMissing;
};

}  // namespace berth::agent

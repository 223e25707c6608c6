// The processor's own counters, through perf_event_open.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "agent/host/kernel_file.h"

namespace berth::agent {

// Two events that the kernel counts over the same spans, so that their ratio holds when counters are multiplexed.
struct EventPair {
  std::uint32_t type = 0;
  std::array<std::uint64_t, 2> configs{};
};

// References and misses of the last-level cache, for the processor that /proc/cpuinfo describes. Nothing if its cores
// cannot count them.
std::optional<EventPair> last_level_cache_events(std::string_view cpuinfo);

// As the kernel writes a group of two with both times.
struct PairReading {
  std::uint64_t events = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;
  std::array<std::uint64_t, 2> counts{};
};

// The counts between two readings, scaled up for the time in which other events had the hardware.
std::array<double, 2> scaled_counts(const PairReading& before, const PairReading& after);

class PairCounter {
 public:
  // An empty `cgroup_folder` is the whole host. It counts on all of `cpus`, or on none.
  PairCounter(const EventPair& pair, const std::string& cgroup_folder, const std::vector<int>& cpus);

  [[nodiscard]] std::size_t reads() const { return cpus_.size(); }
  // Since the last call.
  std::array<double, 2> take();

 private:
  struct OnCpu {
    std::array<Descriptor, 2> events;
    PairReading last;
  };
  std::vector<OnCpu> cpus_;
};

struct ProcessorRates {
  double cycles = kMissing;  // These two a second, and the rest as shares of 1.
  double instructions = kMissing;
  double cache_misses = kMissing;
  double branch_misses = kMissing;
  double tlb_misses = kMissing;
};

class ProcessorCounters {
 public:
  ProcessorCounters() = default;
  ProcessorCounters(const std::string& cgroup_folder, const std::vector<int>& cpus,
                    const std::optional<EventPair>& cache_events, double now);

  // The system calls that one update takes.
  [[nodiscard]] std::size_t reads() const;
  void update(double now);
  [[nodiscard]] const ProcessorRates& rates() const { return rates_; }

 private:
  std::vector<PairCounter> pairs_;
  double updated_at_ = 0;
  ProcessorRates rates_;
};

}  // namespace berth::agent

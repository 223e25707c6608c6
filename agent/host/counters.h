// What the kernel has counted so far. NaN is what it does not count.
#pragma once

#include <array>
#include <map>

#include "agent/host/kernel_file.h"

namespace berth::agent {

inline constexpr std::array<std::string_view, 3> kStalledOn{"cpu", "memory", "io"};

struct Traffic {
  double bytes_in = kMissing;
  double bytes_out = kMissing;
  double packets = kMissing;

  void add(const Traffic& other) {
    add_to(bytes_in, other.bytes_in);
    add_to(bytes_out, other.bytes_out);
    add_to(packets, other.packets);
  }
};

using Interfaces = std::map<std::string, Traffic, std::less<>>;

struct CacheUse {
  double memory_traffic_bytes = kMissing;
  double occupied_bytes = kMissing;  // A level, where all else is a running total.
};

// Of a host or of one workload.
struct Counters {
  double cpu_seconds = kMissing;
  double run_delay_seconds = kMissing;  // For which threads were ready but not running, added up.
  double throttled_seconds = 0;         // For which a quota of its own held a CPU's queue, added up over the CPUs.
  double memory_used_bytes = kMissing;  // A level.
  std::array<double, 3> stall_seconds{kMissing, kMissing, kMissing};  // In the order of kStalledOn.
  double disk_bytes = kMissing;
  Traffic network;
  CacheUse cache;
  bool has_unseen_disk = false;
};

// What a workload may use. NaN is no limit.
struct Allowance {
  double quota_cpus = kMissing;
  double cpuset_cpus = kMissing;
  double vcpus = kMissing;
  double memory_bytes = kMissing;
  bool is_request = false;  // The last two are a pod's requests. They count as 100 per cent, and it may use more.

  [[nodiscard]] double cpus() const { return std::fmin(std::fmin(quota_cpus, cpuset_cpus), vcpus); }
};

struct HostCounters {
  Counters own;
  double cpus = kMissing;
  double memory_bytes = kMissing;
  double link_bytes_per_second = kMissing;
  double physical_cores = kMissing;
  double swapped_in_bytes = kMissing;
  double all_cpu_seconds = kMissing;  // Idle ones too.
  double softirq_seconds = kMissing;
  std::map<std::string, double, std::less<>> disk_busy_seconds;
  Interfaces interfaces;
};

}  // namespace berth::agent

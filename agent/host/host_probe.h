// The host's own counters, from /proc or from Prometheus's node-exporter.
#pragma once

#include <set>

#include "agent/host/counters.h"

namespace berth::agent {

// The text of a net/dev file.
Interfaces parse_interfaces(std::string_view text);
// The text of a PSI file: for how long some task has stalled.
double parse_stall_seconds(std::string_view text);
// False for devices that lie in memory or on other disks, whose traffic would count twice.
bool is_real_disk(std::string_view name);

// The text of node-exporter's /metrics.
HostCounters parse_node_exporter(std::string_view text);

class HostProbe {
 public:
  // `root` stands before /proc and /sys. The node is `cpus`, or all of them if that is empty.
  HostProbe(std::string root, std::set<int> cpus);

  // Looks again at what seldom changes: the devices, their speeds and the memory.
  void survey();
  HostCounters read();

 private:
  [[nodiscard]] bool is_own_cpu(std::string_view line) const;
  void read_cpus(HostCounters& host);
  double read_run_delay_seconds();
  void read_disks(HostCounters& host);

  std::string root_;
  std::set<int> cpus_;
  KernelFile stat_;
  KernelFile schedstat_;
  KernelFile vmstat_;
  KernelFile diskstats_;
  KernelFile net_dev_;
  std::array<KernelFile, 3> pressure_;
  std::set<std::string, std::less<>> disks_;
  std::set<std::string, std::less<>> links_;
  double link_bytes_per_second_ = kMissing;
  double physical_cores_ = kMissing;
  double memory_bytes_ = kMissing;
  double memory_used_bytes_ = kMissing;
};

}  // namespace berth::agent

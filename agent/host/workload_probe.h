// One workload's counters, from its cgroup and its processes.
#pragma once

#include "agent/host/block_devices.h"
#include "agent/host/counters.h"
#include "agent/host/discovery.h"
#include "agent/host/resctrl.h"
#include "agent/host/wait_probe.h"

namespace berth::agent {

class WorkloadProbe {
 public:
  WorkloadProbe(std::string root, const Cgroups& cgroups, const std::string& cgroup);

  // Looks again at what seldom changes: its limits, its memory, its inner cgroups and its network. Returns false if a
  // source was exchanged for another, so that the next reading cannot be compared with the last.
  bool survey(const Cgroups& cgroups, const Resctrl& resctrl, Found found);
  Counters read(const Interfaces& host_interfaces, double interval_seconds);

  [[nodiscard]] const Found& found() const { return found_; }
  [[nodiscard]] const Allowance& allowance() const { return allowance_; }

 private:
  double read_disk_bytes();
  double read_process_disk_bytes();
  Traffic read_network(const Interfaces& host_interfaces);

  std::string root_;
  Found found_;
  Allowance allowance_;
  double memory_used_bytes_ = kMissing;
  WaitProbe wait_{root_};
  BlockDevices devices_{root_};
  std::vector<std::string> folders_;
  std::vector<std::string> cache_domains_;
  bool counts_cpu_in_v1_ = false;
  bool counts_disk_by_process_ = true;
  KernelFile cpu_;
  KernelFile disk_;
  KernelFile own_interfaces_;
  std::array<KernelFile, 3> pressure_;
  std::map<std::string, KernelFile> process_io_;
};

}  // namespace berth::agent

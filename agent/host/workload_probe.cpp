#include "agent/host/workload_probe.h"

#include <cmath>

#include "agent/host/host_probe.h"

namespace berth::agent {

WorkloadProbe::WorkloadProbe(std::string root, const Cgroups& cgroups, const std::string& cgroup)
    : root_(std::move(root)), counts_cpu_in_v1_(path_exists(cgroups.v1("cpuacct", cgroup))) {
  const std::string v2 = cgroups.v2(cgroup);
  cpu_ = KernelFile(counts_cpu_in_v1_ ? cgroups.v1("cpuacct", cgroup) + "/cpuacct.usage" : v2 + "/cpu.stat");
  const std::string blkio = cgroups.v1("blkio", cgroup) + "/blkio.throttle.io_service_bytes";
  for (const std::string& path : {blkio, blkio + "_recursive", v2 + "/io.stat"}) {
    if (path_exists(path)) disk_ = KernelFile(path);
  }
  if (!path_exists(v2)) return;
  for (std::size_t at = 0; at < kStalledOn.size(); ++at) {
    pressure_[at] = KernelFile(v2 + "/" + std::string(kStalledOn[at]) + ".pressure");
  }
}

bool WorkloadProbe::survey(const Cgroups& cgroups, const Resctrl& resctrl, Found found) {
  const bool has_same_taps = found.taps == found_.taps;
  found_ = std::move(found);
  allowance_ = {cgroups.quota_with_ancestors(found_.cgroup), cgroups.cpuset_size(found_.cgroup), found_.vcpus,
                cgroups.memory_limit_bytes(found_.cgroup)};
  memory_used_bytes_ = cgroups.working_set_bytes(found_.cgroup);
  folders_ = cgroups.folders(found_.cgroup);
  wait_.survey(cgroups, folders_, found_.is_machine);
  const auto old_domains = std::exchange(cache_domains_, resctrl.domains_of(folders_));

  devices_.forget_stacks();
  // Some kernels list no device however much a cgroup reads and writes, and all list none until it first does.
  const bool was_by_process = std::exchange(counts_disk_by_process_, std::isnan(devices_.bytes_in(disk_.read())));
  if (!counts_disk_by_process_) process_io_.clear();

  // In the host's network namespace, its traffic cannot be told from that of others.
  own_interfaces_ = {};
  if (const TaskIds pids = processes_in(folders_); !pids.empty()) {
    const std::string process = root_ + "/proc/" + *pids.begin();
    const std::string space = read_link(process + "/ns/net");
    if (!space.empty() && space != read_link(root_ + "/proc/self/ns/net")) {
      own_interfaces_ = KernelFile(process + "/net/dev");
    }
  }
  return has_same_taps && old_domains == cache_domains_ && was_by_process == counts_disk_by_process_;
}

double WorkloadProbe::read_disk_bytes() {
  if (found_.has_network_disk) return kMissing;
  return counts_disk_by_process_ ? read_process_disk_bytes() : devices_.bytes_in(disk_.read());
}

// A parent inherits the figures of each child that it waits for, so the sum outlives short processes.
double WorkloadProbe::read_process_disk_bytes() {
  const TaskIds pids = processes_in(folders_);
  std::erase_if(process_io_, [&](const auto& entry) { return !pids.contains(entry.first); });
  double sum = kMissing;
  for (const std::string& pid : pids) {
    const std::string text = process_io_.try_emplace(pid, root_ + "/proc/" + pid + "/io").first->second.read();
    add_to(sum, number_after(text, "read_bytes:") + number_after(text, "write_bytes:"));
  }
  return sum;
}

Traffic WorkloadProbe::read_network(const Interfaces& host_interfaces) {
  Traffic sum;
  for (const std::string& tap : found_.taps) {
    if (const auto entry = host_interfaces.find(tap); entry != host_interfaces.end()) sum.add(entry->second);
  }
  if (!found_.taps.empty()) return sum;
  const Interfaces own = parse_interfaces(own_interfaces_.read());
  for (const auto& [name, traffic] : own) {
    if (name != "lo") sum.add(traffic);
  }
  return sum;
}

Counters WorkloadProbe::read(const Interfaces& host_interfaces, double interval_seconds) {
  const std::string cpu = cpu_.read();
  Counters counters{
      .cpu_seconds = counts_cpu_in_v1_ ? leading_number(cpu) / 1e9 : number_after(cpu, "usage_usec ") / 1e6,
      .run_delay_seconds = wait_.read_run_delay_seconds(interval_seconds),
      .throttled_seconds = wait_.read_throttled_seconds(),
      .memory_used_bytes = memory_used_bytes_,
      .disk_bytes = read_disk_bytes(),
      .network = read_network(host_interfaces),
      .cache = read_cache_use(cache_domains_),
      .has_unseen_disk = found_.has_network_disk};
  for (std::size_t at = 0; at < kStalledOn.size(); ++at) {
    counters.stall_seconds[at] = parse_stall_seconds(pressure_[at].read());
  }
  return counters;
}

}  // namespace berth::agent

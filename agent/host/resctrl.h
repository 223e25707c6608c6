// Cache occupancy and memory traffic, from the resctrl groups that the host has.
#pragma once

#include "agent/host/cgroups.h"
#include "agent/host/counters.h"

namespace berth::agent {

class Resctrl {
 public:
  explicit Resctrl(const std::string& root);

  // Of all last-level caches together.
  [[nodiscard]] double cache_bytes() const { return cache_bytes_; }
  // The folders of monitoring data that cover the host.
  [[nodiscard]] const std::vector<std::string>& host_domains() const { return host_domains_; }
  // Those of the groups that hold nothing but threads of these cgroups.
  [[nodiscard]] std::vector<std::string> domains_of(const std::vector<std::string>& cgroup_folders) const;

 private:
  std::map<std::string, TaskIds> groups_;
  std::vector<std::string> host_domains_;
  double cache_bytes_ = kMissing;
};

// Gives each machine that has no group one of its own, as Nova asks libvirt for none. They last as long as this does.
class MachineMonitors {
 public:
  explicit MachineMonitors(const std::string& root) : folder_(root + "/sys/fs/resctrl/mon_groups") {}
  MachineMonitors(const MachineMonitors&) = delete;
  MachineMonitors& operator=(const MachineMonitors&) = delete;
  ~MachineMonitors();

  // Takes each machine's cgroup folders, by its name. Without the right to write, or a free monitor, it makes none.
  void keep_for(const Resctrl& resctrl, const std::map<std::string, std::vector<std::string>>& machines);

 private:
  void remove_all_but(const std::map<std::string, std::vector<std::string>>& machines);

  std::string folder_;
  bool is_in_use_ = false;
};

CacheUse read_cache_use(const std::vector<std::string>& domains);

}  // namespace berth::agent

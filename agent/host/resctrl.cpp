#include "agent/host/resctrl.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace berth::agent {
namespace {

constexpr std::string_view kOwnGroup = "berth-";

void add_domains(const std::string& group, std::vector<std::string>& domains) {
  for (const std::string& name : subfolders(group + "/mon_data")) {
    if (name.starts_with("mon_L3_")) domains.push_back(group + "/mon_data/" + name);
  }
}

}  // namespace

Resctrl::Resctrl(const std::string& root) {
  const std::string base = root + "/sys/fs/resctrl";
  add_domains(base, host_domains_);
  if (host_domains_.empty()) return;
  const double kilobytes = leading_number(read_text(root + "/sys/devices/system/cpu/cpu0/cache/index3/size"));
  cache_bytes_ = 1024 * kilobytes * static_cast<double>(host_domains_.size());
  const auto add_monitors = [&](const std::string& control) {
    for (const std::string& name : subfolders(control + "/mon_groups")) groups_[control + "/mon_groups/" + name];
  };
  add_monitors(base);
  for (const std::string& name : subfolders(base)) {
    if (name == "info" || name == "mon_data" || name == "mon_groups") continue;
    const std::string control = base + "/" + name;
    groups_[control];
    add_monitors(control);
    add_domains(control, host_domains_);
  }
  for (auto& [group, threads] : groups_) threads = threads_in({group});
}

std::vector<std::string> Resctrl::domains_of(const std::vector<std::string>& cgroup_folders) const {
  std::vector<std::string> domains;
  if (groups_.empty()) return domains;
  const TaskIds own = threads_in(cgroup_folders);
  std::vector<std::string> taken;
  for (const auto& entry : groups_) {
    // A control group's figures include those of its monitoring groups.
    const auto holds_it = [&](const std::string& other) { return entry.first.starts_with(other + "/"); };
    if (entry.second.empty() || !std::ranges::includes(own, entry.second) || std::ranges::any_of(taken, holds_it)) {
      continue;
    }
    taken.push_back(entry.first);
    add_domains(entry.first, domains);
  }
  return domains;
}

MachineMonitors::~MachineMonitors() {
  if (is_in_use_) remove_all_but({});
}

void MachineMonitors::remove_all_but(const std::map<std::string, std::vector<std::string>>& machines) {
  for (const std::string& name : subfolders(folder_)) {
    if (name.starts_with(kOwnGroup) && !machines.contains(name.substr(kOwnGroup.size())))
      rmdir((folder_ + "/" + name).c_str());
  }
}

void MachineMonitors::keep_for(const Resctrl& resctrl,
                               const std::map<std::string, std::vector<std::string>>& machines) {
  is_in_use_ = true;
  remove_all_but(machines);
  for (const auto& [name, cgroup_folders] : machines) {
    const std::string group = folder_ + "/" + std::string(kOwnGroup) + name;
    if (!resctrl.domains_of(cgroup_folders).empty() || mkdir(group.c_str(), 0755) != 0) continue;
    // The kernel takes one thread a write. Later threads inherit the group.
    for (const std::string& thread : threads_in(cgroup_folders))
      std::ofstream(group + "/tasks", std::ios::app) << thread + "\n";
  }
}

// A file may say "Unavailable" or "Unassigned", which makes the whole sum missing.
CacheUse read_cache_use(const std::vector<std::string>& domains) {
  if (domains.empty()) return {};
  CacheUse use{0, 0};
  for (const std::string& domain : domains) {
    use.memory_traffic_bytes += leading_number(read_text(domain + "/mbm_total_bytes"));
    use.occupied_bytes += leading_number(read_text(domain + "/llc_occupancy"));
  }
  return use;
}

}  // namespace berth::agent

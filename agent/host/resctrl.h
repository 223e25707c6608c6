// Cache occupancy and memory traffic, from the resctrl groups that the host has. The agent makes none.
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

CacheUse read_cache_use(const std::vector<std::string>& domains);

}  // namespace berth::agent

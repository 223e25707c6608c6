// The cgroup file systems of a host: v2, v1, or v1 with v2 beside it. A cgroup is a path such as
// /machine.slice/x.scope.
#pragma once

#include <set>

#include "agent/host/kernel_file.h"

namespace berth::agent {

class Cgroups {
 public:
  explicit Cgroups(const std::string& root);

  // The trees in which to look for workloads.
  [[nodiscard]] const std::vector<std::string>& trees() const { return trees_; }
  // These name folders that need not exist.
  [[nodiscard]] std::string v2(const std::string& cgroup) const { return unified_ + cgroup; }
  [[nodiscard]] std::string v1(std::string_view controller, const std::string& cgroup) const;

  // Its folder and all below, in the tree that counts its CPU time.
  [[nodiscard]] std::vector<std::string> folders(const std::string& cgroup) const;
  // The least of its cpuset, its quota and its ancestors' quotas, in CPUs; NaN if there are none.
  [[nodiscard]] double cpu_limit(const std::string& cgroup) const;
  [[nodiscard]] double memory_limit_bytes(const std::string& cgroup) const;

 private:
  [[nodiscard]] double quota(const std::string& cgroup) const;

  std::string base_;
  std::string unified_;
  std::vector<std::string> trees_;
};

using TaskIds = std::set<std::string, std::less<>>;

TaskIds processes_in(const std::vector<std::string>& folders);
TaskIds threads_in(const std::vector<std::string>& folders);

}  // namespace berth::agent

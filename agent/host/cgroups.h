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
  // The least of its quota and its ancestors' quotas, in CPUs; NaN if there are none.
  [[nodiscard]] double quota_with_ancestors(const std::string& cgroup) const;
  // NaN if it is in no cpuset.
  [[nodiscard]] double cpuset_size(const std::string& cgroup) const;
  // The cpu.stat files of those among a cgroup's `folders` that have a quota.
  [[nodiscard]] std::vector<std::string> quota_stats(const std::vector<std::string>& folders) const;
  [[nodiscard]] double memory_limit_bytes(const std::string& cgroup) const;
  // Its memory, less the files' pages that have not been used lately.
  [[nodiscard]] double working_set_bytes(const std::string& cgroup) const;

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

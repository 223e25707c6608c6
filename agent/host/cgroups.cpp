#include "agent/host/cgroups.h"

#include <cmath>

namespace berth::agent {
namespace {

constexpr std::size_t kMostFolders = 1024;  // Of one workload.

// Opened anew each time: v1 serves an open file from a list that it made earlier.
void add_tasks(const std::string& path, TaskIds& ids) {
  const std::string text = read_text(path);
  for (const std::string_view id : words(text)) ids.emplace(id);
}

}  // namespace

Cgroups::Cgroups(const std::string& root)
    : base_(root + "/sys/fs/cgroup"),
      unified_(path_exists(base_ + "/cgroup.controllers") ? base_ : base_ + "/unified") {
  for (const std::string& tree : {unified_, v1("cpuacct", "")}) {
    if (path_exists(tree)) trees_.push_back(tree);
  }
}

std::string Cgroups::v1(std::string_view controller, const std::string& cgroup) const {
  return base_ + "/" + std::string(controller) + cgroup;
}

std::vector<std::string> Cgroups::folders(const std::string& cgroup) const {
  std::vector<std::string> found{path_exists(v1("cpuacct", cgroup)) ? v1("cpuacct", cgroup) : v2(cgroup)};
  for (std::size_t at = 0; at < found.size() && found.size() < kMostFolders; ++at) {
    const std::string parent = found[at];
    for (const std::string& name : subfolders(parent)) found.push_back(parent + "/" + name);
  }
  return found;
}

// No limit is "max" in v2 and -1 in v1, and neither reads as a number.
double Cgroups::quota(const std::string& cgroup) const {
  const std::string text = read_text(v2(cgroup) + "/cpu.max");
  if (const auto cells = words(text); cells.size() == 2) return leading_number(cells[0]) / leading_number(cells[1]);
  const double microseconds = leading_number(read_text(v1("cpu", cgroup) + "/cpu.cfs_quota_us"));
  if (std::isnan(microseconds)) return kMissing;
  return microseconds / leading_number(read_text(v1("cpu", cgroup) + "/cpu.cfs_period_us"));
}

double Cgroups::cpuset_size(const std::string& cgroup) const {
  auto cpus = cpu_list(read_text(v2(cgroup) + "/cpuset.cpus.effective"));
  if (cpus.empty()) cpus = cpu_list(read_text(v1("cpuset", cgroup) + "/cpuset.effective_cpus"));
  return cpus.empty() ? kMissing : static_cast<double>(cpus.size());
}

double Cgroups::quota_with_ancestors(const std::string& cgroup) const {
  double limit = kMissing;
  for (std::string at = cgroup; !at.empty(); at.resize(at.rfind('/'))) limit = std::fmin(limit, quota(at));
  return limit;
}

double Cgroups::memory_limit_bytes(const std::string& cgroup) const {
  constexpr double kUnlimited = 1e18;  // v1 shows a number near 2^63.
  const double bytes = std::fmin(leading_number(read_text(v2(cgroup) + "/memory.max")),
                                 leading_number(read_text(v1("memory", cgroup) + "/memory.limit_in_bytes")));
  return bytes < kUnlimited ? bytes : kMissing;
}

double Cgroups::working_set_bytes(const std::string& cgroup) const {
  // A mapped file is in use, though the kernel calls its pages inactive until memory runs short.
  const auto less_idle = [](const std::string& folder, const char* usage_file, std::string_view inactive_key,
                            std::string_view mapped_key) {
    const double usage = leading_number(read_text(folder + usage_file));
    if (std::isnan(usage)) return kMissing;
    const std::string stat = read_text(folder + "/memory.stat");
    return std::min(usage - number_after(stat, inactive_key) + std::fmax(number_after(stat, mapped_key), 0), usage);
  };
  const double bytes = less_idle(v2(cgroup), "/memory.current", "inactive_file ", "file_mapped ");
  return std::isnan(bytes)
             ? less_idle(v1("memory", cgroup), "/memory.usage_in_bytes", "total_inactive_file ", "total_mapped_file ")
             : bytes;
}

std::vector<std::string> Cgroups::quota_stats(const std::vector<std::string>& folders) const {
  const std::string v1_tree = v1("cpuacct", "");
  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    const std::string cgroup = folder.substr(folder.starts_with(v1_tree + "/") ? v1_tree.size() : unified_.size());
    if (std::isnan(quota(cgroup))) continue;
    files.push_back((path_exists(v2(cgroup) + "/cpu.max") ? v2(cgroup) : v1("cpu", cgroup)) + "/cpu.stat");
  }
  return files;
}

TaskIds processes_in(const std::vector<std::string>& folders) {
  TaskIds ids;
  for (const std::string& folder : folders) add_tasks(folder + "/cgroup.procs", ids);
  return ids;
}

TaskIds threads_in(const std::vector<std::string>& folders) {
  TaskIds ids;
  for (const std::string& folder : folders) {
    add_tasks(folder + "/cgroup.threads", ids);
    add_tasks(folder + "/tasks", ids);
  }
  return ids;
}

}  // namespace berth::agent

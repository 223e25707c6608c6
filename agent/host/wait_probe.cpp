#include "agent/host/wait_probe.h"

#include <fnmatch.h>

#include <algorithm>

namespace berth::agent {
namespace {

// libvirt gives each vCPU a cgroup, and others to the threads that serve them.
bool is_vcpu_folder(const std::string& folder) {
  return fnmatch("vcpu[0-9]*", folder.substr(folder.rfind('/') + 1).c_str(), 0) == 0;
}

bool is_helper_folder(const std::string& folder) {
  const std::string leaf = folder.substr(folder.rfind('/') + 1);
  return leaf == "emulator" || leaf.starts_with("iothread");
}

}  // namespace

TaskIds WaitProbe::find_vcpu_threads() const {
  std::vector<std::string> own;
  std::ranges::copy_if(folders_, std::back_inserter(own), is_vcpu_folder);
  if (!own.empty()) return threads_in(own);
  TaskIds threads = threads_in(folders_);
  std::erase_if(threads, [&](const std::string& id) {
    return fnmatch("CPU [0-9]*/*", read_text(root_ + "/proc/" + id + "/comm").c_str(), 0) != 0;
  });
  return threads;
}

void WaitProbe::survey(const Cgroups& cgroups, std::vector<std::string> folders, bool is_machine) {
  folders_ = std::move(folders);
  vcpu_threads_.reset();
  // A machine may also have been named with --cgroup.
  if (is_machine || std::ranges::any_of(folders_, is_vcpu_folder)) {
    std::erase_if(folders_, is_helper_folder);
    vcpu_threads_ = find_vcpu_threads();
  }
  const std::vector<std::string> files = cgroups.quota_stats(folders_);
  std::erase_if(quotas_, [&](const auto& entry) { return std::ranges::count(files, entry.first) == 0; });
  for (const std::string& file : files) quotas_.try_emplace(file, Source{KernelFile(file)});
}

double WaitProbe::read_run_delay_seconds(double interval_seconds) {
  const TaskIds ids = vcpu_threads_ ? *vcpu_threads_ : threads_in(folders_);
  std::erase_if(threads_, [&](const auto& entry) { return !ids.contains(entry.first); });
  for (const std::string& id : ids) {
    const auto [entry, is_new] = threads_.try_emplace(id);
    Source& thread = entry->second;
    // /proc does not list threads, but opens them by their id, which spares looking for their process.
    if (is_new) thread.file = KernelFile(root_ + "/proc/" + id + "/schedstat");
    const std::string text = thread.file.read();
    const auto cells = words(text);
    const double delay = cells.size() < 2 ? kMissing : leading_number(cells[1]) / 1e9;
    if (std::isnan(delay)) continue;
    const double before = std::exchange(thread.seconds, delay);
    // One that is older than the interval was moved here, and did its waiting elsewhere.
    const bool is_newborn = (leading_number(cells[0]) / 1e9) + delay <= interval_seconds;
    const double since_birth = is_newborn ? delay : 0;
    add_to(run_delay_seconds_, delay >= before ? delay - before : since_birth);
  }
  return run_delay_seconds_;
}

double WaitProbe::read_throttled_seconds() {
  for (auto& [path, quota] : quotas_) {
    const std::string text = quota.file.read();
    // In the spellings of v2 and of v1.
    const double seconds =
        std::fmax(number_after(text, "throttled_usec ") / 1e6, number_after(text, "throttled_time ") / 1e9);
    const double before = std::exchange(quota.seconds, seconds);
    if (seconds >= before) throttled_seconds_ += seconds - before;
  }
  return throttled_seconds_;
}

}  // namespace berth::agent

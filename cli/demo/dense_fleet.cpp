#include "cli/demo/dense_fleet.h"

#include <fmt/core.h>

#include <random>

#include "base/clock.h"
#include "base/json_writer.h"
#include "core/core_wait.h"

namespace berth::cli {
namespace {

constexpr int kDenseHosts = 8;
constexpr int kDenseHostCores = 24;
constexpr int kVmsPerHost = 40;
// This one has few gigabytes, and databases that fill all that they were given.
constexpr int kHostShortOfMemory = 4;
constexpr Timestamp kHourSeconds = 3600;

struct MadeUpVm {
  int vcpus = 1;
  double quiet_use = 0;
  double busy_use = 0;
  int busy_from = 0;  // The hour, in UTC.
  int busy_hours = 0;
};

// VMs that were made together share a host, as they do under a scheduler that counts free vCPUs, and keep the same
// hours: the first two hosts have an office's, and the third a night's batch jobs.
MadeUpVm make_up_vm(int host, std::mt19937& random) {
  const auto percent = [&](unsigned least, unsigned most) { return (least + (random() % (most - least + 1))) / 100.0; };
  MadeUpVm vm{std::array{1, 2, 2, 4}[random() % 4], percent(1, 10)};
  const bool is_busy = random() % 100 < (host < 3 ? 45U : 8U);
  if (!is_busy) return vm;
  const bool is_nightly = host == 2 || (host > 2 && random() % 2 == 0);
  return {vm.vcpus, vm.quiet_use, percent(60, 95), is_nightly ? 0 : 8, is_nightly ? 6 : 10};
}

void add_hour_of_samples(std::string& history, int host, std::span<const MadeUpVm> vms, Timestamp time,
                         std::mt19937& random) {
  std::vector<double> wanted;
  double mean = 0;
  double variance = 0;
  for (const MadeUpVm& vm : vms) {
    const auto hours_in = (time / kHourSeconds % 24) - vm.busy_from;
    const double usual = hours_in >= 0 && hours_in < vm.busy_hours ? vm.busy_use : vm.quiet_use;
    const double use = wanted.emplace_back(std::min(usual * (0.85 + (random() % 31) / 100.0), 1.0));
    mean += vm.vcpus * use;
    variance += vm.vcpus * use * (1 - use);
  }
  const double lost = expected_wait(static_cast<float>(mean), static_cast<float>(variance), kDenseHostCores) / mean;
  for (int at = 0; const double use : wanted) {
    ++at;
    history += fmt::format("vm-{},{},{:.1f},{:.1f},{}\n", (host * kVmsPerHost) + at, time, 100 * use * (1 - lost),
                           100 * use * lost, (host == kHostShortOfMemory ? 90 : 40) + at % 10);
  }
}

}  // namespace

DenseFleetFiles make_dense_fleet() {
  DenseFleetFiles files{.vms = "name,node,VCPU,MEMORY_MB\n", .history = "workload,time,cpu,cpu_wait,memory\n"};
  JsonWriter hosts;
  std::mt19937 random(3);
  const Timestamp now = unix_time();
  const auto add_host = [&](int host) {
    hosts.field("name", fmt::format("host-{}", host + 1)).object("resources", [&] {
      hosts.object("VCPU", [&] { hosts.field("total", kDenseHostCores).field("allocation_ratio", 6); });
      hosts.object("MEMORY_MB", [&] {
        hosts.field("total", (host == kHostShortOfMemory ? 160 : 256) * 1024).field("allocation_ratio", 1.5);
      });
    });
    std::vector<MadeUpVm> vms;
    for (int at = 1; at <= kVmsPerHost; ++at) {
      const int vcpus = vms.emplace_back(make_up_vm(host, random)).vcpus;
      files.vms += fmt::format("vm-{},host-{},{},{}\n", (host * kVmsPerHost) + at, host + 1, vcpus, vcpus * 2048);
    }
    for (Timestamp age = kHoursInWeek; age-- > 0;)
      add_hour_of_samples(files.history, host, vms, now - (age * kHourSeconds), random);
  };
  hosts.object([&] {
    hosts.array("nodes", [&] {
      for (int host = 0; host < kDenseHosts; ++host) hosts.object([&] { add_host(host); });
    });
  });
  files.hosts = std::move(hosts).take() + '\n';
  return files;
}

}  // namespace berth::cli

#include "agent/host/metrics.h"

#include <algorithm>
#include <cmath>

#include "core/metric_names.h"

namespace berth::agent {
namespace {

// A counter that fell was reset, and says nothing about this interval.
double growth(double before, double after) { return after >= before ? after - before : kMissing; }

double per_cent(double share, double most = 1) {
  return std::isfinite(share) ? std::round(std::clamp(share, 0.0, most) * 1e4) / 100 : kMissing;
}

// The two are counted at different layers and moments, so the part may exceed the whole.
double part_of(double part, double whole) { return part == 0 ? 0 : part / std::max(whole, part); }

}  // namespace

HostInterval::HostInterval(const HostCounters& before, const HostCounters& after, double seconds, const Scales& scales,
                           double cache_bytes)
    : seconds_(seconds),
      scales_(scales),
      cache_bytes_(cache_bytes),
      cpus_(after.cpus),
      memory_bytes_(after.memory_bytes),
      link_bytes_per_second_(after.link_bytes_per_second > 0 ? after.link_bytes_per_second
                                                             : scales.link_megabits * 1e6 / 8),
      rate_(rates(before.own, after.own)),
      of_host_alone_{{{kSwapMetric, "", std::round(growth(before.swapped_in_bytes, after.swapped_in_bytes) / seconds)},
                      {kLinkSpeedMetric, "", after.link_bytes_per_second},
                      {kPhysicalCoresMetric, "", after.physical_cores}}} {
  const double all = growth(before.all_cpu_seconds, after.all_cpu_seconds);
  cpu_busy_ = growth(before.own.cpu_seconds, after.own.cpu_seconds) / all;
  softirq_busy_ = growth(before.softirq_seconds, after.softirq_seconds) / all;
  for (const auto& [disk, busy] : after.disk_busy_seconds) {
    const auto earlier = before.disk_busy_seconds.find(disk);
    if (earlier == before.disk_busy_seconds.end()) continue;
    disk_busy_ = std::fmax(disk_busy_, growth(earlier->second, busy) / seconds);
  }
}

Counters HostInterval::rates(const Counters& before, const Counters& after) const {
  const auto rate = [&](double from, double to) { return growth(from, to) / seconds_; };
  Counters result{
      .cpu_seconds = rate(before.cpu_seconds, after.cpu_seconds),
      .run_delay_seconds = rate(before.run_delay_seconds, after.run_delay_seconds),
      .throttled_seconds = rate(before.throttled_seconds, after.throttled_seconds),
      .memory_used_bytes = after.memory_used_bytes,
      .disk_bytes = rate(before.disk_bytes, after.disk_bytes),
      .network = {rate(before.network.bytes_in, after.network.bytes_in),
                  rate(before.network.bytes_out, after.network.bytes_out),
                  rate(before.network.packets, after.network.packets)},
      .cache = {rate(before.cache.memory_traffic_bytes, after.cache.memory_traffic_bytes), after.cache.occupied_bytes}};
  std::ranges::transform(before.stall_seconds, after.stall_seconds, result.stall_seconds.begin(), rate);
  return result;
}

std::vector<Metric> HostInterval::metrics(const Counters& rate, const Use& use, const ProcessorRates& processor) const {
  constexpr std::string_view kDisk = "block counters";
  constexpr std::string_view kNetwork = "a network interface of its own";
  constexpr std::string_view kResctrl = "a resctrl group";
  constexpr std::string_view kPerf = "perf_event_open's hardware events";
  constexpr std::string_view kPsi = "PSI";
  const Traffic& network = rate.network;
  return {
      {"cpu", "CPU accounting", use.cpu},
      {"cpu_wait", "the scheduler's statistics", use.cpu_wait},
      {"memory", "memory accounting and a size", use.memory},
      {"blk", kDisk, use.disk},
      {"netp", kNetwork, per_cent(std::max(network.bytes_in, network.bytes_out) / link_bytes_per_second_)},
      {"nets", kNetwork, per_cent(part_of(network.packets, rate_.network.packets) * softirq_busy_)},
      {"mbw", kResctrl, per_cent(rate.cache.memory_traffic_bytes / (scales_.memory_gigabytes_per_second * 1e9))},
      {"llcocc", kResctrl, per_cent(rate.cache.occupied_bytes / cache_bytes_)},
      {"llcmr", kPerf, per_cent(processor.cache_misses)},
      {"branch_miss", kPerf, per_cent(processor.branch_misses)},
      {"tlb_miss", kPerf, per_cent(processor.tlb_misses)},
      {"cycles", kPerf, std::round(processor.cycles)},
      {"instructions", kPerf, std::round(processor.instructions)},
      {"cpu_pressure", kPsi, per_cent(rate.stall_seconds[0])},
      {"memory_pressure", kPsi, per_cent(rate.stall_seconds[1])},
      {"io_pressure", kPsi, per_cent(rate.stall_seconds[2])},
      {"disk_bytes", kDisk, std::round(rate.disk_bytes)},
      {"net_bytes", kNetwork, std::round(network.bytes_in + network.bytes_out)},
  };
}

std::vector<Metric> HostInterval::of_node(const ProcessorRates& processor, const Waiting& of_workloads) const {
  Counters rate = rate_;
  const double all = std::fmax(std::fmax(rate.run_delay_seconds, rate.stall_seconds[0]), of_workloads.all);
  rate.stall_seconds[0] *= Waiting{all, of_workloads.throttled}.share_for_cores();
  const Use use{.cpu = per_cent(cpu_busy_),
                .cpu_wait = per_cent((rate.run_delay_seconds - of_workloads.throttled) / cpus_,
                                     std::numeric_limits<double>::max()),
                .memory = per_cent(rate_.memory_used_bytes / memory_bytes_),
                .disk = per_cent(disk_busy_)};
  std::vector<Metric> found = metrics(rate, use, processor);
  std::ranges::copy_if(of_host_alone_, std::back_inserter(found),
                       [](const Metric& each) { return !std::isnan(each.value); });
  return found;
}

// The CPUs that count as 100 per cent.
double HostInterval::full_cpus(const Allowance& allowance) const {
  if (allowance.is_request) return allowance.vcpus;
  if (allowance.cpus() < cpus_) return allowance.cpus();
  // A cpuset that spans the host limits nothing, and vCPUs beyond the host's are there to wait.
  return std::isnan(allowance.vcpus) ? std::fmin(scales_.cpus, cpus_) : allowance.vcpus;
}

// The run delay includes the time throttled, once for each thread. cpu.stat has that time once for each CPU's queue.
Waiting HostInterval::waiting(const Counters& before, const Counters& after, const Allowance& allowance) const {
  const Counters rate = rates(before, after);
  const double ready_threads = rate.cpu_seconds + rate.run_delay_seconds;
  const double threads_in_queue = std::fmax(ready_threads / std::fmin(allowance.cpuset_cpus, cpus_), 1);
  const double all = std::fmax(std::isnan(rate.run_delay_seconds) ? rate.stall_seconds[0] : rate.run_delay_seconds, 0);
  return {all, std::min(std::fmax(rate.throttled_seconds * threads_in_queue, 0), all)};
}

std::vector<Metric> HostInterval::of_workload(const Counters& before, const Counters& after, const Allowance& allowance,
                                              const ProcessorRates& processor) const {
  Counters rate = rates(before, after);
  const Waiting waited = waiting(before, after, allowance);
  rate.stall_seconds[0] *= waited.share_for_cores();
  const double cpus = full_cpus(allowance);
  // The disk's busy time misses waiting for a remote disk, and writes that reach the disk only later, from the cache.
  const double busy = part_of(rate.disk_bytes, rate_.disk_bytes) * disk_busy_;
  const double volume = rate.disk_bytes / (scales_.disk_megabytes_per_second * 1e6);
  const double disk = after.has_unseen_disk ? kMissing : std::fmax(std::fmax(busy, volume), rate.stall_seconds[2]);
  const double most = allowance.is_request ? kGreatestOverclaim : 1;
  Use use{.cpu = per_cent(rate.cpu_seconds / cpus, most),
          .memory = per_cent(rate.memory_used_bytes / allowance.memory_bytes, most),
          .disk = per_cent(disk)};
  use.cpu_wait = per_cent((rate.run_delay_seconds - waited.throttled) / cpus, most - (use.cpu / 100));
  return metrics(rate, use, processor);
}

}  // namespace berth::agent

#include "agent/host/sampler.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace berth::agent {
namespace {

constexpr std::size_t kRoundsPerSurvey = 5;

Census::Size whole_size(double cpus, double memory_bytes) {
  return {cpus > 0 ? static_cast<std::int64_t>(std::ceil(cpus)) : 0,
          memory_bytes > 0 ? static_cast<std::int64_t>(memory_bytes) >> 20 : 0};
}

}  // namespace

Sampler::Sampler(SamplerOptions options)
    : options_(std::move(options)),
      cgroups_(options_.root),
      resctrl_(options_.root),
      host_(options_.root, options_.cpus) {
  const std::string stat = options_.root + "/proc/stat";
  const std::string text = read_text(stat);
  if (!options_.scrape && text.empty()) invalid("cannot read {}; check --root", quote(stat));
  for (const int cpu : options_.cpus) {
    if (text.find(fmt::format("\ncpu{} ", cpu)) == std::string::npos) invalid("--cpus: CPU {} is not online", cpu);
  }
}

void Sampler::survey(double now) {
  resctrl_ = Resctrl(options_.root);
  const auto online = options_.perf_reads > 0 ? cpu_list(read_text(options_.root + "/sys/devices/system/cpu/online"))
                                              : std::vector<int>();
  if (rounds_ == 0) processor_ = ProcessorCounters("", online, cache_events_, now);
  auto found = discover(options_.root, cgroups_, options_.wanted);
  if (options_.makes_resctrl_groups && !resctrl_.host_domains().empty()) {
    std::map<std::string, std::vector<std::string>> machines;
    for (const auto& [name, workload] : found) {
      if (workload.is_machine) machines[name] = cgroups_.folders(workload.cgroup);
    }
    monitors_.keep_for(resctrl_, machines);
  }
  std::erase_if(watched_, [&](const auto& entry) {
    const auto match = found.find(entry.first);
    return match == found.end() || match->second.cgroup != entry.second.probe.found().cgroup;
  });
  census_.workloads.clear();
  for (auto& [name, workload] : found) {
    const std::string cgroup = workload.cgroup;
    auto entry = watched_.find(name);
    if (entry == watched_.end()) {
      const std::string v1 = cgroups_.v1("perf_event", cgroup);
      entry = watched_
                  .emplace(name, Watched{WorkloadProbe(options_.root, cgroups_, cgroup),
                                         ProcessorCounters(path_exists(v1) ? v1 : cgroups_.v2(cgroup), online,
                                                           cache_events_, now)})
                  .first;
    }
    auto& [probe, processor, last] = entry->second;
    if (!probe.survey(cgroups_, resctrl_, std::move(workload)) && last) {
      last = Counters{.cpu_seconds = last->cpu_seconds,
                      .run_delay_seconds = last->run_delay_seconds,
                      .throttled_seconds = last->throttled_seconds,
                      .stall_seconds = last->stall_seconds};
    }
    const Allowance& allowance = probe.allowance();
    const double cpus = allowance.cpus() < last_.cpus ? allowance.cpus() : std::fmax(options_.scales.cpus, 1);
    census_.workloads[name] = probe.found().has_owner ? Census::Size() : whole_size(cpus, allowance.memory_bytes);
  }
}

// Each read interrupts a CPU, so on a large host the workloads take turns.
void Sampler::update_processor_counters(double now) {
  if (options_.perf_reads == 0) return;
  processor_.update(now);
  std::size_t reads = 0;
  for (const auto& [name, watched] : watched_) reads += watched.processor.reads();
  const std::size_t stride = 1 + (reads / options_.perf_reads);
  for (std::size_t turn = rounds_; auto& [name, watched] : watched_) {
    if (turn++ % stride == 0) watched.processor.update(now);
  }
}

std::vector<Metric> Sampler::measure_node(const HostInterval& local, double seconds, const Waiting& of_workloads) {
  if (!options_.scrape) return local.of_node(processor_.rates(), of_workloads);
  HostCounters scraped = parse_node_exporter(options_.scrape());
  scraped.own.cache = last_.own.cache;
  scraped.physical_cores = last_.physical_cores;
  const HostInterval interval(last_scraped_, scraped, seconds, options_.scales, resctrl_.cache_bytes());
  last_scraped_ = std::move(scraped);
  return interval.of_node(processor_.rates(), of_workloads);
}

std::vector<Measured> Sampler::round(double now, const LedgerSizes& ledger) {
  const bool surveys = rounds_ % kRoundsPerSurvey == 0;
  if (surveys) host_.survey();
  const HostCounters before = std::exchange(last_, host_.read());
  last_.own.cache = read_cache_use(resctrl_.host_domains());
  if (surveys) survey(now);
  update_processor_counters(now);
  const double seconds = now - std::exchange(last_time_, now);
  const HostInterval interval(before, last_, seconds, options_.scales, resctrl_.cache_bytes());

  std::vector<Measured> samples(1);
  Waiting of_workloads;
  for (auto entry = watched_.begin(); entry != watched_.end();) {
    auto& [probe, processor, last] = entry->second;
    const Counters counters = probe.read(last_.interfaces, seconds);
    // It has gone, or another has its name. The next survey starts afresh.
    if (std::isnan(counters.cpu_seconds) || (last && counters.cpu_seconds < last->cpu_seconds)) {
      entry = watched_.erase(entry);
      continue;
    }
    Allowance allowance = probe.allowance();
    if (const auto claim = ledger.find(entry->first); claim != ledger.end()) {
      allowance.vcpus = std::fmin(allowance.vcpus, claim->second.vcpus);
      allowance.memory_bytes = std::fmin(allowance.memory_bytes, claim->second.memory_bytes);
      allowance.is_request = claim->second.may_be_exceeded;
    }
    if (last) {
      samples.push_back({entry->first, interval.of_workload(*last, counters, allowance, processor.rates())});
      const Waiting waiting = interval.waiting(*last, counters, allowance);
      of_workloads = {of_workloads.all + waiting.all, of_workloads.throttled + waiting.throttled};
    }
    last = counters;
    ++entry;
  }
  // Last, since a slow exporter would otherwise stretch the workloads' intervals.
  samples.front().metrics = measure_node(interval, seconds, of_workloads);
  const HostCounters& host = last_scraped_.cpus > 0 ? last_scraped_ : last_;
  census_.host = whole_size(host.cpus, host.memory_bytes);
  if (rounds_++ == 0) samples.clear();
  return samples;
}

}  // namespace berth::agent

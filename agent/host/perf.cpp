#include "agent/host/perf.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace berth::agent {
namespace {

constexpr std::uint64_t tlb_loads(std::uint64_t result) {
  return PERF_COUNT_HW_CACHE_DTLB | (PERF_COUNT_HW_CACHE_OP_READ << 8) | (result << 16);
}

constexpr std::array<EventPair, 3> kEventPairs{{
    {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS}},
    {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_MISSES}},
    {PERF_TYPE_HW_CACHE, {tlb_loads(PERF_COUNT_HW_CACHE_RESULT_ACCESS), tlb_loads(PERF_COUNT_HW_CACHE_RESULT_MISS)}},
}};

Descriptor open_event(std::uint32_t type, std::uint64_t config, const Descriptor& cgroup, int cpu, int leader) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = type;
  event.config = config;
  event.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const unsigned long flags = PERF_FLAG_FD_CLOEXEC | (cgroup ? PERF_FLAG_PID_CGROUP : 0);
  return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &event, cgroup.number(), cpu, leader, flags)));
}

// What makes no access misses none.
double miss_rate(const std::array<double, 2>& counts) { return counts[0] == 0 ? 0 : counts[1] / counts[0]; }

}  // namespace

std::optional<EventPair> last_level_cache_events(std::string_view cpuinfo) {
  constexpr double kZenFamily = 0x17;
  constexpr double kZen3Family = 0x19;
  const bool is_amd =
      cpuinfo.find("AuthenticAMD") != std::string_view::npos || cpuinfo.find("HygonGenuine") != std::string_view::npos;
  const double family = is_amd ? number_after(cpuinfo, "cpu family\t:") : 0;
  if (!(family >= kZenFamily))
    return EventPair{PERF_TYPE_HARDWARE, {PERF_COUNT_HW_CACHE_REFERENCES, PERF_COUNT_HW_CACHE_MISSES}};
  // On Zen the kernel's generic events count the second level. From Zen 3, event 0x43 counts demand fills by their
  // source: 0x02 is the core's own complex, and 0x5C all that lies beyond it.
  if (family < kZen3Family) return std::nullopt;
  return EventPair{PERF_TYPE_RAW, {0x5E43, 0x5C43}};
}

std::array<double, 2> scaled_counts(const PairReading& before, const PairReading& after) {
  const auto enabled = static_cast<double>(after.enabled_ns - before.enabled_ns);
  const auto running = static_cast<double>(after.running_ns - before.running_ns);
  // A cgroup's clock stands still while none of its tasks is on the CPU.
  if (enabled == 0) return {0, 0};
  if (running == 0) return {kMissing, kMissing};
  return {static_cast<double>(after.counts[0] - before.counts[0]) * enabled / running,
          static_cast<double>(after.counts[1] - before.counts[1]) * enabled / running};
}

PairCounter::PairCounter(const EventPair& pair, const std::string& cgroup_folder, const std::vector<int>& cpus) {
  const Descriptor cgroup = Descriptor::open(cgroup_folder);
  if (!cgroup && !cgroup_folder.empty()) return;
  for (const int cpu : cpus) {
    auto& events = cpus_.emplace_back().events;
    events[0] = open_event(pair.type, pair.configs[0], cgroup, cpu, -1);
    if (events[0]) events[1] = open_event(pair.type, pair.configs[1], cgroup, cpu, events[0].number());
    if (!events[1].may_be_kept()) {
      cpus_.clear();
      return;
    }
  }
}

std::array<double, 2> PairCounter::take() {
  std::array<double, 2> sum{kMissing, kMissing};
  bool was_crowded_out = false;
  for (auto& [events, last] : cpus_) {
    PairReading reading;
    if (::read(events[0].number(), &reading, sizeof reading) != sizeof reading) continue;
    const auto counts = scaled_counts(std::exchange(last, reading), reading);
    was_crowded_out |= std::isnan(counts[0]);
    add_to(sum[0], counts[0]);
    add_to(sum[1], counts[1]);
  }
  // A brief visit to one CPU may go uncounted, but zero must mean that nothing ran.
  return was_crowded_out && sum[0] == 0 ? std::array{kMissing, kMissing} : sum;
}

ProcessorCounters::ProcessorCounters(const std::string& cgroup_folder, const std::vector<int>& cpus,
                                     const std::optional<EventPair>& cache_events, double now)
    : updated_at_(now) {
  for (const EventPair& pair : kEventPairs) pairs_.emplace_back(pair, cgroup_folder, cpus);
  pairs_.emplace_back(cache_events.value_or(EventPair()), cgroup_folder, cache_events ? cpus : std::vector<int>());
}

std::size_t ProcessorCounters::reads() const {
  std::size_t sum = 0;
  for (const PairCounter& pair : pairs_) sum += pair.reads();
  return sum;
}

void ProcessorCounters::update(double now) {
  if (pairs_.empty() || now <= updated_at_) return;
  const double seconds = now - std::exchange(updated_at_, now);
  const auto [cycles, instructions] = pairs_[0].take();
  rates_ = {cycles / seconds, instructions / seconds, miss_rate(pairs_[3].take()), miss_rate(pairs_[1].take()),
            miss_rate(pairs_[2].take())};
}

}  // namespace berth::agent

#include "agent/calibration/spec.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace berth::calibration {
namespace {

std::vector<int> usable_cpus() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) fail(Fault::kUnavailable, "cannot tell which CPUs berth may use");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

// A list as taskset takes it: "0-3,8".
std::vector<int> read_cpus(Options& options, std::string_view key, const std::vector<int>& usable, int fallback) {
  if (!options.has(key)) return {fallback};
  std::set<int> cpus;
  for (const std::string& item : split_list(options.text(key))) {
    const auto ends = split(item, '-');
    const auto first = parse_integer(trim(ends.front()));
    const auto last = parse_integer(trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last) {
      options.reject(key, fmt::format("{} is not a CPU or a range; write the list like 0-3,8", quote(item)));
    }
    for (auto cpu = *first; cpu <= *last; ++cpu) {
      if (!std::ranges::binary_search(usable, cpu)) {
        options.reject(key, fmt::format("CPU {} is not one that berth may use here: {}", cpu, fmt::join(usable, ",")));
      }
      cpus.insert(static_cast<int>(cpu));
    }
  }
  if (cpus.empty()) options.reject(key, "name at least one CPU");
  return {cpus.begin(), cpus.end()};
}

}  // namespace

Method read_method(Options& options) {
  constexpr double kDay = 86400;
  const auto usable = usable_cpus();
  return {
      .measured_cpus = read_cpus(options, "measured_cpus", usable, usable.front()),
      .neighbour_cpus = read_cpus(options, "neighbour_cpus", usable, usable[usable.size() > 1 ? 1 : 0]),
      .repeats = static_cast<int>(options.integer("repeats", {.fallback = 5, .min = 1, .max = kMaxRepeats})),
      .timeout_seconds = options.number("timeout", {.fallback = 600, .min = 0.001, .max = kDay}),
      .warmup_seconds = options.number("warmup", {.fallback = 0, .min = 0, .max = kDay}),
  };
}

}  // namespace berth::calibration

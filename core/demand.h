// The CPU time that workloads are expected to want. It is derived from their samples, and never stored.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <tuple>

#include "base/cow.h"
#include "base/symbol.h"
#include "core/supply.h"

namespace berth {

// What a workload's history says of its size.
struct SizeNeed {
  float days = 0;         // 0 if there are too few to say.
  float cores = 0;        // In its busy hours.
  float flat_out = 0;     // The share of its hours in which it used nearly all of its CPUs.
  float memory_mb = NAN;  // At its peak.
  float memory_full = 0;
};

// What a workload wants, as shares of some CPUs.
struct DemandForecast {
  Hourly<std::uint8_t> use{};       // Packed.
  Hourly<std::uint8_t> variance{};  // Of the use, packed.
  float mean_use = 0;
  float device_share = 0;  // Of its host's memory bandwidth, disk or network, whichever is greatest.
  float wait_factor = 1;   // It has waited this many times as much as its neighbours, as by its scheduling weight.
  bool is_own = false;     // From the workload's own samples, rather than from others like it.
  float cpus = 0;          // That the shares are of. With 0 they are of the workload's own, however many those are.
  bool may_exceed_claim = false;
  BySupply<Cow<SupplyForecast>> supplies;  // Null for one that no sample speaks of.
  SizeNeed need;

  // How many CPUs the shares are of, for a workload that claims so many and for which `resized` gave this forecast.
  [[nodiscard]] float cpus_with(float claimed) const {
    return may_exceed_claim && claimed > 0 ? std::max(claimed, cpus) : claimed;
  }
};

// A workload that is resized goes on wanting the same cores, as far as it still has them.
Cow<DemandForecast> resized(Cow<DemandForecast> forecast, float claimed_cpus);

// What is known of a workload before it has run.
struct Likeness {
  Symbol workload_class;
  Symbol project;
  std::int64_t vcpus = 0;
  int memory_step = 0;  // Memory tells flavors apart, and a flavor's workloads are often alike.

  static int step_of(std::int64_t memory_mb);
  // The groups that it belongs to, the most telling first; what a group leaves open is blank. One that needs a class
  // or a project that it lacks is wholly blank.
  [[nodiscard]] std::array<Likeness, 5> groups() const;

  bool operator==(const Likeness&) const = default;
  bool operator<(const Likeness& other) const {
    return std::tuple(workload_class.id(), project.id(), vcpus, memory_step) <
           std::tuple(other.workload_class.id(), other.project.id(), other.vcpus, other.memory_step);
  }
};

// What a workload with no forecast of its own is taken to want.
struct TypicalDemand {
  Hourly<float> weights{};  // They sum to 1.
  float smt_gain = 1;       // The work of a core whose threads are all busy, over that of one thread.
  std::map<Likeness, Cow<DemandForecast>> by_group;
  std::map<std::int64_t, Cow<DemandForecast>> by_vcpus;  // Never empty.

  // That of its first group that is known, or else of the nearest number of vCPUs.
  [[nodiscard]] const Cow<DemandForecast>& like(const Likeness& workload) const;
};

// How many threads want a core, hour by hour. Terms are rounded so that sums are exact, in any order.
struct Runnable {
  Hourly<float> mean{};
  Hourly<float> variance{};
  float average = 0;  // Over the hours.
  float threads = 0;  // The most that can be runnable at once.

  // A workload that leaves is added with `sign` -1.
  void add(const DemandForecast& forecast, float cpus, float sign = 1);
};

}  // namespace berth

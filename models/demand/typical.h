// What a newcomer is taken to want, from the workloads that have forecasts.
#pragma once

#include <set>

#include "core/fleet.h"

namespace berth::demand {

// Until its samples span this many slots, a workload is young: it is still partly taken to be like the others.
inline constexpr std::int64_t kSlotsToGrowUp = 6;

struct Typical {
  TypicalDemand demand;
  bool is_of_grown_workloads = false;  // The young count only where there are no others.
};

// For a workload of which nothing at all is known.
DemandForecast blind_forecast();

Typical typical_demand(const Fleet& fleet, const std::set<Uuid>& young, const Hourly<float>& weights);

}  // namespace berth::demand

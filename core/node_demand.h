// What a node's workloads want of its cores. The fleet keeps it true as they come and go.
#pragma once

#include <optional>
#include <vector>

#include "core/core_wait.h"
#include "core/workload.h"

namespace berth {

// A class's place in the fleet's census. It lasts while any workload of the class runs.
using ClassSlot = std::uint32_t;

// Residents that no prediction from classes can tell apart.
struct Cohort {
  ClassSlot slot = 0;
  std::int64_t vcpus = 1;  // Of each.
  Limits limits;
  std::int64_t count = 0;
};

// One resident, with its forecast.
struct Tenant {
  Uuid uuid;
  Cohort cohort;
  Cow<DemandForecast> forecast;
  float cpus = 0;        // Those that share the node's cores.
  float busy_cores = 0;  // On average.
  float device_share = 0;
  std::optional<Levels> measured_levels;
  bool is_set_aside = false;  // Its samples have ended, so nothing says how long it waits.
  float guessed_mb = 0;       // If it has no forecast of its memory.
};

// What samples say of a node itself.
struct NodeEvidence {
  bool has_samples = false;               // Its own, or its workloads'.
  Cow<DemandForecast> background;         // Work that is no resident's, as shares of the cores. Null if there is none.
  float core_factor = 1;                  // Measured waits are as if it had this many times its cores.
  BySupply<Cow<SupplyForecast>> own_use;  // What the node reports beyond its residents' use.
  std::int64_t last_sample = 0;           // Its own or any resident's; 0 if there is none.
  BySupply<float> bandwidth{};            // As its samples show it; 0 where they do not.
};

struct NodeDemand {
  NodeEvidence evidence;
  std::vector<Tenant> tenants;
  std::int64_t own_forecasts = 0;
  float cores = 0;  // With the factor.
  float wait = 0;   // In cores.
  Cow<TypicalDemand> typical;
  Runnable runnable;
  float threads = 0;  // Those that its workloads share, and how many of them make a core.
  float threads_per_core = 1;
  BySupply<SupplyLoad> supplies;

  // If not, its demand is a guess from other nodes' workloads.
  [[nodiscard]] bool is_measured() const { return evidence.has_samples || own_forecasts > 0; }
  [[nodiscard]] const Hourly<float>& weights() const { return typical->weights; }
};

}  // namespace berth

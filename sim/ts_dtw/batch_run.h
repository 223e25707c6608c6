// One run of the paper's experiment (section 5.1.2). Every policy's choice is claimed through the real scheduler.
#pragma once

#include "service/scheduler/chain.h"
#include "sim/ts_dtw/priors.h"

namespace berth::sim::ts_dtw {

enum class Rule : std::uint8_t { kTsDtw, kMff, kNol, kRoundRobin, kRandom };

struct Setup {
  std::size_t servers = 5;
  std::size_t arrivals = 252;
  double interval_s = 40;
  Wave wave;
  std::uint64_t seed = 0;  // The same seed gives every rule the same arrivals and waves.
};

struct Result {
  double per_minute = 0;  // Applications over the makespan (Eq. 13).
  double mean_slowdown = 0;
};

// `chain` has the ts_dtw weigher. The other rules take its filters alone.
Result run_batch(const Setup& setup, Rule rule, const Chain& chain, const Priors& priors);

}  // namespace berth::sim::ts_dtw

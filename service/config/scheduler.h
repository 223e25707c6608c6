// The [scheduler] section: how placements that arrive together share the fleet.
#pragma once

#include "base/options.h"

namespace berth {

enum class Concurrency : std::uint8_t { kPessimistic, kOptimistic, kBoost };

struct SchedulerConfig {
  Concurrency concurrency = Concurrency::kPessimistic;
  double boost_period_seconds = 0;  // Between Boost's choices; 0 chooses for each request.
  double boost_exploration = 0;     // The share of requests that go against its choice, to keep both models informed.
};

inline SchedulerConfig read_scheduler(Options& options) {
  const std::string way = options.choice("concurrency", {"pessimistic", "optimistic", "boost"});
  const Concurrency fixed = way == "optimistic" ? Concurrency::kOptimistic : Concurrency::kPessimistic;
  return {.concurrency = way == "boost" ? Concurrency::kBoost : fixed,
          .boost_period_seconds = options.number("boost_period", {0, 0, 86'400}),
          .boost_exploration = options.number("boost_exploration", {0.04, 0, 0.5})};
}

}  // namespace berth

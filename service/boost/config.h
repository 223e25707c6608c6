// The [scheduler] section: how placements that arrive together share the fleet.
#pragma once

#include <algorithm>

#include "base/options.h"

namespace berth {

// By size, single placements are pessimistic and batches optimistic.
enum class Concurrency : std::uint8_t { kBySize, kPessimistic, kOptimistic, kBoost };

struct SchedulerConfig {
  Concurrency concurrency = Concurrency::kBySize;
  double boost_period_seconds = 0;  // Between Boost's choices; 0 chooses for each request.
  double boost_exploration = 0;     // The share of requests that go against its choice, to keep both models informed.
  unsigned server_threads = 1;
};

inline SchedulerConfig read_scheduler(Options& options) {
  const std::initializer_list<std::string_view> names{"by_size", "pessimistic", "optimistic", "boost"};
  const auto* const chosen = std::ranges::find(names, options.choice("concurrency", names));
  return {.concurrency = static_cast<Concurrency>(chosen - names.begin()),
          .boost_period_seconds = options.number("boost_period", {0, 0, 86'400}),
          .boost_exploration = options.number("boost_exploration", {0.04, 0, 0.5})};
}

}  // namespace berth

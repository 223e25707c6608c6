#pragma once

#include "base/options.h"
#include "base/timestamp.h"

namespace berth {

struct ExecutorConfig {
  std::string mode = "off";  // Or "approved" or "automatic".
  std::size_t max_running = 0;
  std::int64_t max_failures = 0;  // So many failed moves in a row throw the stop switch.
  double poll_seconds = 0;
  Timestamp max_lag = 0;         // Of the mirror and the sync.
  Timestamp max_sample_age = 0;  // For a move that rests on a forecast.
  // How long a move waits for the ledger to admit it, and for the cloud to show a request that got no answer.
  Timestamp patience = 0;

  [[nodiscard]] bool is_on() const { return mode != "off"; }
};

inline ExecutorConfig read_executor(Options& options) {
  return {.mode = options.choice("mode", {"off", "approved", "automatic"}),
          .max_running = static_cast<std::size_t>(options.integer("max_running", {8, 1, 10'000})),
          .max_failures = options.integer("max_failures", {3, 1, 1e6}),
          .poll_seconds = options.number("poll_interval", {2, 0.01, 600}),
          .max_lag = options.integer("max_lag", {300, 1, 1e8}),
          .max_sample_age = options.integer("max_sample_age", {3600, 1, 1e8}),
          .patience = options.integer("patience", {90, 0, 86'400})};
}

}  // namespace berth

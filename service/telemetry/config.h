#pragma once

#include "base/options.h"

namespace berth {

struct TelemetryConfig {
  double expiry_seconds = 180;
  double stale_after_seconds = 3 * 86'400;  // A profile that has been silent for this long is no evidence.
  std::size_t samples = 600;                // Kept for each node and workload.
  std::size_t memory_bytes = std::size_t{256} << 20;
  bool relabel = true;                 // Measured levels replace declared ones.
  std::size_t window = 60;             // The samples of a node's recent series, for TS-DTW.
  std::size_t history_records = 1000;  // Gathered from finished workloads; 0 gathers none.
  std::size_t departures = 100'000;    // Moves and deletions that timelines remember.
  bool opens_new_nodes = false;        // Those that an agent creates with no more than the telemetry role.
  double smt_gain = 1.25;              // The work of a core whose threads are all busy, over that of one thread.
};

inline TelemetryConfig read_telemetry(Options& options) {
  const TelemetryConfig defaults;
  const auto count = [&](std::string_view key, std::size_t fallback, double min, double max) {
    return static_cast<std::size_t>(options.integer(key, {static_cast<double>(fallback), min, max}));
  };
  return {.expiry_seconds = options.number("expiry", {defaults.expiry_seconds, 0.1, 1e7}),
          .stale_after_seconds = options.number("stale_after", {defaults.stale_after_seconds, 1, 1e9}),
          .samples = count("samples", defaults.samples, 1, 1e6),
          .memory_bytes = count("memory_mb", defaults.memory_bytes >> 20, 1, 1e6) << 20,
          .relabel = options.flag("relabel", defaults.relabel),
          .window = count("window", defaults.window, 2, 600),
          .history_records = count("history_records", defaults.history_records, 0, 100'000),
          .departures = count("departures", defaults.departures, 0, 1e8),
          .opens_new_nodes = options.flag("open_new_nodes", defaults.opens_new_nodes),
          .smt_gain = options.number("smt_gain", {defaults.smt_gain, 1, 2})};
}

}  // namespace berth

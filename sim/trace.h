// Arrivals and departures.
#pragma once

#include <limits>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "base/symbol.h"

namespace berth::sim {

inline constexpr double kNever = std::numeric_limits<double>::infinity();
inline constexpr double kMaxSeconds = 1e10;

struct Arrival {
  double arrival_s = 0;
  double departure_s = kNever;
  std::int64_t vcpus = 1;
  std::int64_t memory_mb = 0;
  Symbol workload_class;
};

struct Trace {
  std::vector<Arrival> arrivals;  // By time, then in the file's order.
  std::size_t drawn = 0;          // How many had their class drawn.
  std::vector<std::string> unused_columns;
};

// A row with no class gets its batch's, drawn from `classes`. If there are `classes`, a row may name no other.
// Throws Error, naming the line and column.
Trace read_trace(std::string_view text, std::span<const Symbol> classes, std::mt19937_64 random);

}  // namespace berth::sim

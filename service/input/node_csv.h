// A fleet as a table: a row for each node.
#pragma once

#include <string_view>
#include <vector>

#include "core/fleet.h"

namespace berth {

inline constexpr std::size_t kMaxNodesAtOnce = 250'000;
// Of traits, of resource classes, and of aggregates.
inline constexpr std::size_t kMaxPerNode = 1024;

struct FleetTable {
  std::vector<Provider> nodes;
  std::vector<std::pair<std::string, std::string>> readings;  // Each heading, and what it was taken for.
};

// The columns are in docs/api.md. A node that is in `kept` keeps what the table does not mention. Throws Error, naming
// the line and column.
FleetTable read_fleet_table(std::string_view text, const Fleet* kept = nullptr);
inline std::vector<Provider> read_fleet_csv(std::string_view text) { return read_fleet_table(text).nodes; }

}  // namespace berth

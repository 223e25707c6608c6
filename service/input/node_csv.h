// A fleet as a table: a row for each node.
#pragma once

#include <string_view>
#include <vector>

#include "core/fleet.h"
#include "service/input/resource_table.h"

namespace berth {

inline constexpr std::size_t kMaxNodesAtOnce = 250'000;
// Of traits, of resource classes, and of aggregates.
inline constexpr std::size_t kMaxPerNode = 1024;

struct FleetTable {
  std::vector<Provider> nodes;
  TableReport report;
};

// The columns are in docs/tables.md. A node that is in `kept` keeps what the table does not mention. Throws Error,
// naming the line and column.
FleetTable read_fleet_table(std::string_view bytes, const Fleet* kept = nullptr, std::string_view sheet = {});
inline std::vector<Provider> read_fleet_csv(std::string_view text) { return read_fleet_table(text).nodes; }

}  // namespace berth

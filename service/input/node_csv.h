// A fleet as a table: a row for each node.
#pragma once

#include <string_view>
#include <vector>

#include "core/provider.h"

namespace berth {

inline constexpr std::size_t kMaxNodesAtOnce = 250'000;
// Of traits, of resource classes, and of aggregates.
inline constexpr std::size_t kMaxPerNode = 1024;

// Columns are name, type, zone, traits, enabled, uuid and resource classes, in any order and letter case. Any other
// column is a label. Throws Error, naming the line and column.
std::vector<Provider> read_fleet_csv(std::string_view text);

}  // namespace berth

// Where a series changes its behaviour: scaling, PCA, run lengths, and a test of whether a change matters.
#pragma once

#include "models/ml/series.h"

namespace berth::iada {

// A new behaviour counts once it has lasted this many rows.
inline constexpr std::size_t kShortestInterval = 4;

struct Changes {
  std::vector<std::size_t> rows;  // The first of each interval but the first.
  std::size_t settled = 0;        // Rows from here on may be a spike, or the start of a change.
};

// The series has any metrics, up to kMaxChannels. A gap in one is not a change.
Changes find_changes(const Series& series);

}  // namespace berth::iada

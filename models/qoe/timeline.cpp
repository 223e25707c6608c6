#include "models/qoe/timeline.h"

#include <algorithm>
#include <numeric>

namespace berth::qoe {
namespace {

// Sorting a misplaced row, or a shuffled file, crosses between rising stretches two or three times for each step back
// in time. Sorting runs that overlap crosses at nearly every row.
constexpr std::size_t kCrossingsOfARun = 5;

}  // namespace

std::vector<std::vector<std::size_t>> find_runs(std::span<const double> times) {
  std::vector<std::vector<std::size_t>> stretches;
  std::vector<std::size_t> stretch_of;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (row == 0 || times[row] < times[row - 1]) stretches.emplace_back();
    stretches.back().push_back(row);
    stretch_of.push_back(stretches.size());
  }
  if (stretches.size() < 2) return stretches;
  std::vector<std::size_t> sorted(times.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, {}, [times](std::size_t row) { return times[row]; });
  std::size_t crossings = 0;
  for (std::size_t at = 1; at < sorted.size(); ++at) {
    crossings += stretch_of[sorted[at]] == stretch_of[sorted[at - 1]] ? 0 : 1;
  }
  if (crossings > kCrossingsOfARun * (stretches.size() - 1)) return stretches;
  return {sorted};
}

}  // namespace berth::qoe

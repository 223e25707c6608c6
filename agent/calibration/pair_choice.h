// Which pairs to measure when there is no time for all.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace berth::calibration {

// Two classes, or one twice. Measuring a pair fills its cell in both directions.
using Pair = std::pair<std::size_t, std::size_t>;

std::vector<Pair> all_pairs(std::size_t classes);

// The fewest pairs that include every class.
std::vector<Pair> covering_pairs(std::size_t classes);

// The unmeasured pair whose estimates are least sure. `slowdown` is row by row, and has at least one NaN.
Pair most_informative_pair(std::size_t classes, std::span<const float> slowdown);

}  // namespace berth::calibration

// Estimates the cells of a slowdown matrix that nobody measured.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace berth {

// Both are row-major: a row is the class that suffers, a column its neighbour.
struct Completion {
  // Measured cells unchanged; elsewhere the median estimate, which stays within the measured cells' range.
  std::vector<float> slowdown;
  // The standard deviation of the estimate's logarithm about the truth, or 0 for a measured cell.
  std::vector<float> uncertainty;
};

// `measured` holds classes x classes slowdowns, NaN where unmeasured. A cell that is not finite and positive counts as
// unmeasured too. With nothing measured, every estimate is 1. Pure and deterministic; takes tens of milliseconds for
// tens of classes and about a second for a thousand. Throws Error if `measured` has another size.
Completion complete_matrix(std::size_t classes, std::span<const float> measured);

}  // namespace berth

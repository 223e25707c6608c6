#include "core/column.h"

namespace berth {

BERTH_VECTORISED void add_scaled(Column<float>& __restrict sum, const Column<float>& term, float factor) {
  for (std::size_t row = 0; row < kPageRows; ++row) sum[row] += factor * term[row];
}

BERTH_VECTORISED void add_scaled(Column<float>& sum, const Column<std::uint16_t>& term, float factor) {
  for (std::size_t row = 0; row < kPageRows; ++row) sum[row] += factor * static_cast<float>(term[row]);
}

BERTH_VECTORISED int close_missed(Mask& open, const Column<float>& miss) {
  int left = 0;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    open[row] &= static_cast<std::int32_t>(!(miss[row] > 0));
    left += open[row];
  }
  return left;
}

BERTH_VECTORISED int count_below(const Mask& open, const Column<float>& values, float bound) {
  int count = 0;
  for (std::size_t row = 0; row < kPageRows; ++row) count += open[row] & static_cast<std::int32_t>(values[row] < bound);
  return count;
}

}  // namespace berth

#include "core/column.h"

#include <cstring>

namespace berth {

BERTH_VECTORISED void add_scaled(Column<float>& __restrict sum, const Column<float>& term, float factor) {
  for (std::size_t row = 0; row < kPageRows; ++row) sum[row] += factor * term[row];
}

BERTH_VECTORISED void add_scaled(Column<float>& __restrict sum, const CountPairs& a, const CountPairs& b,
                                 const std::array<float, 4>& factors) {
  const auto [a_lower, a_upper, b_lower, b_upper] = factors;
  const auto lower = [](std::int32_t pair) { return static_cast<float>(pair & (kUpperCount - 1)); };
  const auto upper = [](std::int32_t pair) { return static_cast<float>(pair >> 16); };
  for (std::size_t row = 0; row < kPageRows; ++row) {
    sum[row] = sum[row] + a_lower * lower(a[row]) + a_upper * upper(a[row]) + b_lower * lower(b[row]) +
               b_upper * upper(b[row]);
  }
}

BERTH_VECTORISED int count_open(const Mask& open) {
  int count = 0;
  for (const std::int32_t row : open) count += row;
  return count;
}

void clear(Column<float>& values) {
  // A size that the compiler cannot see leaves the choice of instructions to the C library.
  static volatile std::size_t size = sizeof(values);
  std::memset(values.data(), 0, size);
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

// The latest rows, as every QoE model sees them in training and in use.
#pragma once

#include "models/ml/series.h"

namespace berth::qoe {

inline constexpr std::size_t kWindowRows = 30;
// Beyond this, sums and squares would leave the range of a float.
inline constexpr float kLargestValue = 1e18F;

// From 1 to kWindowRows rows, oldest first, with nothing missing.
struct Window {
  std::size_t width = 0;
  std::vector<float> values;

  [[nodiscard]] std::size_t rows() const { return values.size() / width; }
  [[nodiscard]] float at(std::size_t row, std::size_t column) const { return values[(row * width) + column]; }
};

// The rows up to `last`, from no earlier than `first` and than the latest break in time. A missing value takes the one
// before it, else the window's first, else the column's `usual` one.
Window cut_window(const Series& series, std::size_t first, std::size_t last, std::span<const float> usual);

}  // namespace berth::qoe

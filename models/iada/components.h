// Principal component analysis.
#pragma once

#include <span>
#include <vector>

namespace berth::iada {

// Points of `width` coordinates each, none of them missing.
struct Points {
  std::size_t width = 0;
  std::vector<double> values;

  [[nodiscard]] std::size_t rows() const { return width == 0 ? 0 : values.size() / width; }
  [[nodiscard]] std::span<const double> row(std::size_t row) const {
    return std::span(values).subspan(row * width, width);
  }
};

// The points, centred, along their principal axes, the first axis first. An axis is kept if the points span at least
// `least_range` along it: its share of the variance would hide a brief change, or one in a minor resource.
Points principal_components(const Points& points, double least_range);

}  // namespace berth::iada

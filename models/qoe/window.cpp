#include "models/qoe/window.h"

#include <array>

namespace berth::qoe {
namespace {

// A step this many times the usual one is a gap. A few lost samples are not.
constexpr double kGapSteps = 5;

// The usual step is the window's own, so the unit of time and the rate of sampling may differ from those in training.
std::size_t start_after_break(std::span<const double> times, std::size_t first, std::size_t last) {
  std::array<double, kWindowRows> steps{};
  std::size_t count = 0;
  std::size_t start = last;
  for (; start > first && last - start + 1 < kWindowRows && times[start - 1] <= times[start]; --start) {
    if (times[start - 1] < times[start]) steps[count++] = times[start] - times[start - 1];
  }
  if (count == 0) return start;
  double* const median = steps.data() + ((count - 1) / 2);
  std::nth_element(steps.data(), median, steps.data() + count);
  for (std::size_t row = last; row > start; --row) {
    if (times[row] - times[row - 1] > kGapSteps * *median) return row;
  }
  return start;
}

}  // namespace

Window cut_window(const Series& series, std::size_t first, std::size_t last, std::span<const float> usual) {
  const std::size_t width = usual.size();
  const float* const cells = series.values.data();
  Window window{width, {cells + (start_after_break(series.times, first, last) * width), cells + ((last + 1) * width)}};
  float* const values = window.values.data();
  const std::size_t size = window.values.size();
  const auto is_known = [](float value) { return value >= -kLargestValue && value <= kLargestValue; };
  for (std::size_t column = 0; column < width; ++column) {
    std::size_t known = column;
    while (known < size && !is_known(values[known])) known += width;
    values[column] = known < size ? values[known] : usual[column];
  }
  for (std::size_t at = width; at < size; ++at) {
    if (!is_known(values[at])) values[at] = values[at - width];
  }
  return window;
}

}  // namespace berth::qoe

#include "models/ts_dtw/dtw.h"

#include <algorithm>

namespace berth {
namespace {

float squared_gap(float a, float b) { return (a - b) * (a - b); }

}  // namespace

float dtw(std::span<const float> a, std::span<const float> b, std::size_t band, float limit) {
  if (a.size() > b.size()) std::swap(a, b);
  if (a.empty()) return INFINITY;
  band = std::min(band, b.size());
  const std::size_t ahead = band + b.size() - a.size();
  // One row of the table, shifted by one: `costs[j + 1]` belongs to `b[j]`.
  std::vector<float> costs(b.size() + 1, INFINITY);
  costs[0] = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::size_t first = i > band ? i - band : 0;
    const std::size_t end = std::min(i + ahead + 1, b.size());
    float diagonal = costs[first];
    float left = costs[first] = INFINITY;
    float least = INFINITY;
    for (std::size_t j = first; j < end; ++j) {
      const float above = costs[j + 1];
      left = costs[j + 1] = squared_gap(a[i], b[j]) + std::min(std::min(diagonal, above), left);
      least = std::min(least, left);
      diagonal = above;
    }
    if (least > limit) return INFINITY;
  }
  return costs.back() > limit ? INFINITY : costs.back();
}

Envelope::Envelope(std::span<const float> series, std::size_t band) {
  band = std::min(band, series.size());
  for (std::size_t at = 0; at < series.size(); ++at) {
    const std::size_t first = at > band ? at - band : 0;
    const auto [least, most] = std::ranges::minmax(series.first(std::min(at + band + 1, series.size())).subspan(first));
    low.push_back(least);
    high.push_back(most);
  }
}

float lb_kim(std::span<const float> a, std::span<const float> b) {
  const bool is_one_cell = a.size() == 1 && b.size() == 1;
  return squared_gap(a.front(), b.front()) + (is_one_cell ? 0 : squared_gap(a.back(), b.back()));
}

float lb_keogh(const Envelope& envelope, std::span<const float> series) {
  float sum = 0;
  for (std::size_t at = 0; at < series.size(); ++at) {
    sum += squared_gap(series[at], std::min(std::max(series[at], envelope.low[at]), envelope.high[at]));
  }
  return sum;
}

}  // namespace berth

#include "models/ts_dtw/nearest.h"

namespace berth {

NearestSearch::NearestSearch(ScaledSketch query) : query_(std::move(query)) {
  for (std::size_t counter = 0; counter < query_.size(); ++counter) {
    if (query_[counter]) envelopes_.emplace_back(counter, Envelope(*query_[counter], kSketchBand));
  }
}

std::optional<std::size_t> NearestSearch::among(std::span<const ScaledSketch* const> candidates) const {
  // The cheapest bound sets the order, so that a near candidate comes early and rules the others out.
  std::vector<std::pair<float, std::size_t>> order;
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    float sum = 0;
    float shared = 0;
    for (const auto& [counter, envelope] : envelopes_) {
      const auto& theirs = (*candidates[at])[counter];
      if (!theirs) continue;
      sum += lb_kim(*query_[counter], *theirs);
      ++shared;
    }
    if (shared > 0) order.emplace_back(sum / shared, at);
  }
  std::ranges::sort(order);
  std::optional<std::size_t> nearest;
  float least = INFINITY;
  for (const auto& [bound, at] : order) {
    if (bound >= least) break;
    if (const float found = distance(*candidates[at], least); found < least) {
      least = found;
      nearest = at;
    }
  }
  return nearest;
}

float NearestSearch::distance(const ScaledSketch& other, float limit) const {
  const auto shared = static_cast<float>(
      std::ranges::count_if(envelopes_, [&](const auto& entry) { return other[entry.first].has_value(); }));
  const float budget = limit * shared;
  std::array<float, kMaxCounters> bounds{};
  float sum = 0;
  for (const auto& [counter, envelope] : envelopes_) {
    if (other[counter]) sum += bounds[counter] = lb_keogh(envelope, *other[counter]);
    if (sum > budget) return INFINITY;
  }
  // Each counter's bound gives way to its distance in turn.
  for (const auto& [counter, envelope] : envelopes_) {
    if (!other[counter]) continue;
    sum -= bounds[counter];
    sum += dtw(*query_[counter], *other[counter], kSketchBand, budget - sum);
    if (sum > budget) return INFINITY;
  }
  return sum / shared;
}

}  // namespace berth

// TOPSIS, as the KCSS scheduler ranks nodes: by nearness to an ideal node, relative to the distance from the worst.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace berth::sim {

// For each alternative, from 0 to 1, where 1 is highest in every criterion. The criteria weigh the same.
template <std::size_t kCriteria>
std::vector<double> topsis_closeness(std::span<const std::array<double, kCriteria>> alternatives) {
  std::vector<double> to_highest(alternatives.size());
  std::vector<double> to_lowest(alternatives.size());
  for (std::size_t criterion = 0; criterion < kCriteria; ++criterion) {
    const auto value = [criterion](const auto& alternative) { return alternative[criterion]; };
    const auto [lowest, highest] = std::ranges::minmax(alternatives, {}, value);
    double squares = 0;
    for (const auto& alternative : alternatives) squares += std::pow(value(alternative), 2);
    for (std::size_t at = 0; squares > 0 && at < alternatives.size(); ++at) {
      to_highest[at] += std::pow(value(alternatives[at]) - value(highest), 2) / squares;
      to_lowest[at] += std::pow(value(alternatives[at]) - value(lowest), 2) / squares;
    }
  }
  std::vector<double> closeness;
  for (std::size_t at = 0; at < alternatives.size(); ++at) {
    const double both = std::sqrt(to_highest[at]) + std::sqrt(to_lowest[at]);
    closeness.push_back(both > 0 ? std::sqrt(to_lowest[at]) / both : 0.5);
  }
  return closeness;
}

}  // namespace berth::sim

#include "agent/calibration/pair_choice.h"

#include <algorithm>
#include <cmath>

#include "models/matrix/completion.h"

namespace berth::calibration {

std::vector<Pair> all_pairs(std::size_t classes) {
  std::vector<Pair> pairs;
  for (std::size_t a = 0; a < classes; ++a) {
    for (std::size_t b = a; b < classes; ++b) pairs.emplace_back(a, b);
  }
  return pairs;
}

std::vector<Pair> covering_pairs(std::size_t classes) {
  std::vector<Pair> pairs;
  for (std::size_t a = 0; a < classes; a += 2) pairs.emplace_back(a, (a + 1) % classes);
  return pairs;
}

Pair most_informative_pair(std::size_t classes, std::span<const float> slowdown) {
  const std::vector<float> uncertainty = complete_matrix(classes, slowdown).uncertainty;
  std::vector<int> gaps(classes);
  for (std::size_t at = 0; at < slowdown.size(); ++at) gaps[at / classes] += std::isnan(slowdown[at]) ? 1 : 0;
  std::vector<Pair> open = all_pairs(classes);
  std::erase_if(open, [&](const Pair& pair) { return !std::isnan(slowdown[(pair.first * classes) + pair.second]); });
  // A class beside itself fills one cell for the same unit of budget, so it counts once. Ties go to the least known.
  return std::ranges::max(open, {}, [&](const Pair& pair) {
    const auto [a, b] = pair;
    const float doubt = uncertainty[(a * classes) + b] + (a == b ? 0 : uncertainty[(b * classes) + a]);
    return std::pair(doubt, gaps[a] + gaps[b]);
  });
}

}  // namespace berth::calibration

// One figure for the QoE of a group of clients (Carvalho and Macedo).
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace berth {

inline constexpr double kLowestOpinionScore = 1;
inline constexpr double kHighestOpinionScore = 5;

// Their mean opinion score times the fairness index, which falls from 1 for equal scores to 0 for the widest spread.
inline double fold_opinion_scores(std::span<const double> scores) {
  double sum = 0;
  double squares = 0;
  for (const double score : scores) {
    sum += score;
    squares += score * score;
  }
  const double mean = sum / static_cast<double>(scores.size());
  const double deviation = std::sqrt(std::max((squares / static_cast<double>(scores.size())) - (mean * mean), 0.0));
  return mean * (1 - (2 * deviation / (kHighestOpinionScore - kLowestOpinionScore)));
}

}  // namespace berth

// One figure for the QoE of a group of clients (Carvalho and Macedo).
#pragma once

#include <cmath>
#include <span>

#include "models/ml/statistics.h"

namespace berth {

inline constexpr double kLowestOpinionScore = 1;
inline constexpr double kHighestOpinionScore = 5;

// Their mean opinion score times the fairness index, which falls from 1 for equal scores to 0 for the widest spread.
inline double fold_opinion_scores(std::span<const double> scores) {
  RunningVariance spread;
  for (const double score : scores) spread.add(score);
  return spread.mean * (1 - (2 * std::sqrt(spread.variance()) / (kHighestOpinionScore - kLowestOpinionScore)));
}

}  // namespace berth

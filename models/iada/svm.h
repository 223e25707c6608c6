// A support vector machine with a Gaussian kernel. libsvm fits it; it is kept as plain numbers, for the model file.
#pragma once

#include "models/iada/components.h"

namespace berth::iada {

inline constexpr std::size_t kMaxLabels = 16;

// One machine for each pair of labels, which then vote.
struct Svm {
  double gamma = 0;
  std::size_t labels = 0;
  Points vectors;
  Points weights;               // For each vector, its weight in each pair's machine.
  std::vector<double> offsets;  // For each pair: (0, 1), (0, 2), ... (1, 2), ...

  [[nodiscard]] std::size_t predict(std::span<const double> point) const;
};

// `labels` has one for each point, and runs from 0 upwards without a gap. There are at least two different ones.
Svm fit_svm(const Points& points, std::vector<double> labels, double gamma, double cost);

}  // namespace berth::iada

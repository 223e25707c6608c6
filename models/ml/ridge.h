// Least squares with a penalty on the weights.
#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace berth {

struct LinearFit {
  double intercept = 0;
  std::vector<double> weights;

  [[nodiscard]] double at(std::span<const double> features) const {
    return std::inner_product(weights.begin(), weights.end(), features.begin(), intercept);
  }
};

struct Example {
  std::span<const double> features;
  double target = 0;
};

// A fit for each penalty, which must be positive. Needs at least one example. The intercept goes unpenalised.
std::vector<LinearFit> fit_ridge(std::span<const Example> examples, std::span<const double> penalties);

}  // namespace berth

#include "models/ml/ridge.h"

#include <Eigen/Cholesky>

namespace berth {

std::vector<LinearFit> fit_ridge(std::span<const Example> examples, std::span<const double> penalties) {
  const std::size_t width = examples.front().features.size();
  std::vector<double> centre(width);
  double mean_target = 0;
  for (const auto& [features, target] : examples) {
    for (std::size_t at = 0; at < width; ++at) centre[at] += features[at] / examples.size();
    mean_target += target / examples.size();
  }
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(width, width);
  Eigen::VectorXd moments = Eigen::VectorXd::Zero(width);
  std::vector<double> centred(width);
  for (const auto& [features, target] : examples) {
    for (std::size_t at = 0; at < width; ++at) centred[at] = features[at] - centre[at];
    for (std::size_t column = 0; column < width; ++column) {
      moments[column] += centred[column] * (target - mean_target);
      double* lower = &gram(0, column);
      for (std::size_t row = column; row < width; ++row) lower[row] += centred[row] * centred[column];
    }
  }
  std::vector<LinearFit> fits;
  for (const double penalty : penalties) {
    Eigen::MatrixXd penalised = gram;
    for (std::size_t at = 0; at < width; ++at) penalised(at, at) += penalty;
    const Eigen::VectorXd weights = penalised.ldlt().solve(moments);
    LinearFit& fit = fits.emplace_back(LinearFit{0, {weights.data(), weights.data() + width}});
    fit.intercept = mean_target - fit.at(centre);
  }
  return fits;
}

}  // namespace berth

#include "models/iada/components.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

namespace berth::iada {

Points principal_components(const Points& points, double least_range) {
  const std::size_t rows = points.rows();
  const auto width = static_cast<Eigen::Index>(points.width);
  if (rows == 0) return {};
  std::vector<double> mean(width);
  for (std::size_t row = 0; row < rows; ++row) {
    for (Eigen::Index i = 0; i < width; ++i) mean[i] += points.row(row)[i] / rows;
  }
  Eigen::MatrixXd scatter = Eigen::MatrixXd::Zero(width, width);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto point = points.row(row);
    for (Eigen::Index j = 0; j < width; ++j) {
      for (Eigen::Index i = j; i < width; ++i) scatter(i, j) += (point[i] - mean[i]) * (point[j] - mean[j]);
    }
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(scatter);  // It reads the lower triangle.

  std::vector<std::vector<double>> kept;
  for (Eigen::Index rank = width; rank-- > 0;) {
    const double* axis = &solver.eigenvectors().coeffRef(0, rank);
    const double centre = std::inner_product(mean.begin(), mean.end(), axis, 0.0);
    std::vector<double> scores(rows);
    for (std::size_t row = 0; row < rows; ++row)
      scores[row] = std::inner_product(axis, axis + width, points.row(row).begin(), -centre);
    if (const auto [low, high] = std::ranges::minmax(scores); high - low >= least_range)
      kept.push_back(std::move(scores));
  }
  Points components{kept.size()};
  components.values.reserve(rows * kept.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (const auto& scores : kept) components.values.push_back(scores[row]);
  }
  return components;
}

}  // namespace berth::iada

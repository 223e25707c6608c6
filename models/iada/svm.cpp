#include "models/iada/svm.h"

#include <libsvm/svm.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "models/iada/kmeans.h"

namespace berth::iada {

std::size_t Svm::predict(std::span<const double> point) const {
  std::array<double, kMaxLabels*(kMaxLabels - 1) / 2> sums{};
  for (std::size_t row = 0, rows = vectors.rows(); row < rows; ++row) {
    const double kernel = std::exp(-gamma * squared_distance(vectors.row(row), point));
    const auto weight = weights.row(row);
    for (std::size_t pair = 0; pair < weight.size(); ++pair) sums[pair] += kernel * weight[pair];
  }
  std::array<int, kMaxLabels> votes{};
  for (std::size_t a = 0, pair = 0; a < labels; ++a) {
    for (std::size_t b = a + 1; b < labels; ++b, ++pair) ++votes[sums[pair] > offsets[pair] ? a : b];
  }
  return std::ranges::max_element(votes) - votes.begin();
}

Svm fit_svm(const Points& points, std::vector<double> labels, double gamma, double cost) {
  std::vector<std::vector<svm_node>> nodes(points.rows());
  std::vector<svm_node*> rows;
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (const double value : points.row(row)) nodes[row].push_back({static_cast<int>(nodes[row].size()) + 1, value});
    nodes[row].push_back({-1, 0});
    rows.push_back(nodes[row].data());
  }
  const svm_problem problem{static_cast<int>(rows.size()), labels.data(), rows.data()};
  const svm_parameter parameters{
      .svm_type = C_SVC, .kernel_type = RBF, .gamma = gamma, .cache_size = 64, .eps = 1e-3, .C = cost, .shrinking = 1};
  svm_set_print_string_function([](const char* /*text*/) {});
  const auto destroy = [](svm_model* model) { svm_free_and_destroy_model(&model); };
  const std::unique_ptr<svm_model, decltype(destroy)> model(svm_train(&problem, &parameters), destroy);

  const auto count = static_cast<std::size_t>(model->nr_class);
  const std::size_t pairs = count * (count - 1) / 2;
  Svm svm{gamma, count, {points.width}, {pairs}, {model->rho, model->rho + pairs}};
  for (int vector = 0; vector < model->l; ++vector) {
    const auto row = static_cast<std::size_t>(model->sv_indices[vector] - 1);
    const auto own = static_cast<std::size_t>(labels[row]);
    svm.vectors.values.insert(svm.vectors.values.end(), points.row(row).begin(), points.row(row).end());
    // libsvm keeps a vector's weights against each other label, in order.
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = a + 1; b < count; ++b)
        svm.weights.values.push_back(own == a || own == b ? model->sv_coef[own == a ? b - 1 : a][vector] : 0);
    }
  }
  return svm;
}

}  // namespace berth::iada

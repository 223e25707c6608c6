#include "models/qoe/selection.h"

#include <numeric>

namespace berth::qoe {
namespace {

constexpr double kLeastCorrelation = 0.5;  // Carvalho and Macedo, section VI.
constexpr double kShareOfStrongestChange = 0.4;

// Centred on 0.
std::vector<double> ranks_of(std::span<const float> values) {
  std::vector<float> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const float value : values) {
    const auto [from, to] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<double>((from - sorted.begin()) - (sorted.end() - to)));
  }
  return ranks;
}

std::vector<float> changes_of(const std::vector<float>& values) {
  const std::size_t lag = std::min(kWindowRows, values.size() / 4);
  std::vector<float> changes;
  for (std::size_t at = lag; at < values.size(); ++at) changes.push_back(values[at] - values[at - lag]);
  return changes;
}

}  // namespace

double spearman(std::span<const float> a, std::span<const float> b) {
  const std::vector<double> x = ranks_of(a);
  const std::vector<double> y = ranks_of(b);
  const auto dot = [](const auto& p, const auto& q) { return std::inner_product(p.begin(), p.end(), q.begin(), 0.0); };
  const double spread = std::sqrt(dot(x, x) * dot(y, y));
  return spread > 0 ? dot(x, y) / spread : 0;
}

std::vector<FeatureSet> feature_sets(const Dataset& data, const Samples& samples) {
  const std::size_t width = data.usual.size();
  std::vector<std::vector<float>> columns(width);
  for (const Sample& sample : samples) {
    const Window window = data.window(sample);
    for (std::size_t at = 0; at < width; ++at) columns[at].push_back(window.at(window.rows() - 1, at));
  }
  const std::vector<float> targets = targets_of(samples);
  std::vector<double> of_levels;
  std::vector<double> of_changes;
  for (const auto& column : columns) {
    of_levels.push_back(std::abs(spearman(column, targets)));
    of_changes.push_back(std::abs(spearman(changes_of(column), changes_of(targets))));
  }
  std::vector<FeatureSet> sets;
  const auto add = [&](const char* name, const std::vector<double>& strengths, double least) {
    FeatureSet set{name};
    for (std::size_t at = 0; at < width; ++at) {
      if (strengths[at] >= least) set.columns.push_back(at);
    }
    if (!set.columns.empty() && std::ranges::count(sets, set.columns, &FeatureSet::columns) == 0) sets.push_back(set);
  };
  add("all", of_levels, 0);
  add("Spearman", of_levels, kLeastCorrelation);
  add("Spearman of changes", of_changes, kShareOfStrongestChange * std::ranges::max(of_changes));
  return sets;
}

}  // namespace berth::qoe

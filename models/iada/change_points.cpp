#include "models/iada/change_points.h"

#include "models/iada/run_lengths.h"
#include "models/iada/thresholds.h"

namespace berth::iada {
namespace {

constexpr double kUnitOfDeviation = 0.25;  // A metric's unit, as a share of its standard deviation.
constexpr double kLeastShift = 2;          // In units.
constexpr double kLeastErrors = 4;         // In standard errors.

// In points of per cent. The cache's figures wander widely under a steady load.
double least_unit(std::string_view metric) {
  if (metric == "llcocc" || metric == "llcmr") return 18;
  return std::ranges::count(kIadaMetrics, metric) > 0 ? 4 : 0;
}

// Each gap holds the value before it. Empty if nothing was measured.
std::vector<double> without_gaps(const Series& series, std::size_t column) {
  const auto cpu = series.metrics[column] == "llcmr" ? series.find(kCpuMetric) : std::nullopt;
  std::vector<double> values;
  values.reserve(series.rows());
  for (std::size_t row = 0; row < series.rows(); ++row) {
    const float value = series.at(row, column);
    if (!std::isnan(value)) {
      values.resize(row + 1, cpu ? telling_miss_rate(value, series.at(row, *cpu)) : value);
    } else if (!values.empty()) {
      values.push_back(values.back());
    }
  }
  return values;
}

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double error = value - mean;
    mean += error / ++count;
    squares += error * (value - mean);
  }
  [[nodiscard]] double variance() const { return squares / std::max(count, 1.0); }
};

// The metrics that vary, each in its own unit of noise.
Points in_units(const Series& series) {
  std::vector<std::vector<double>> columns;
  for (std::size_t column = 0; column < std::min(series.metrics.size(), kMaxChannels); ++column) {
    std::vector<double> values = without_gaps(series, column);
    Moments moments;
    for (const double value : values) moments.add(value);
    if (moments.squares <= 0) continue;
    const double unit = std::max(least_unit(series.metrics[column]), kUnitOfDeviation * std::sqrt(moments.variance()));
    for (double& value : values) value = (value - moments.mean) / unit;
    columns.push_back(std::move(values));
  }
  Points points{columns.size()};
  points.values.reserve(series.rows() * columns.size());
  for (std::size_t row = 0; row < series.rows(); ++row) {
    for (const auto& values : columns) points.values.push_back(values[row]);
  }
  return points;
}

void add_rows(std::vector<Moments>& moments, const Points& points, std::size_t from, std::size_t to) {
  for (std::size_t row = from; row < to; ++row) {
    for (std::size_t at = 0; at < points.width; ++at) moments[at].add(points.row(row)[at]);
  }
}

// Whether some metric's mean has moved both far enough to matter and further than chance would move it.
bool differ(const std::vector<Moments>& before, const std::vector<Moments>& after) {
  return !std::ranges::equal(before, after, [](const Moments& a, const Moments& b) {
    const double error = std::sqrt((a.variance() / a.count) + (b.variance() / b.count));
    return std::abs(a.mean - b.mean) < std::max(kLeastShift, kLeastErrors * error);
  });
}

}  // namespace

Changes find_changes(const Series& series) {
  const Points points = in_units(series);
  std::vector<std::size_t> bounds = likeliest_runs(principal_components(points, kLeastShift));
  bounds.push_back(series.rows());

  Changes changes;
  std::vector<Moments> interval(points.width);
  for (std::size_t at = 0; at + 1 < bounds.size(); ++at) {
    const std::size_t from = bounds[at];
    const std::size_t to = bounds[at + 1];
    if (to - from < kShortestInterval) continue;
    std::vector<Moments> run(points.width);
    add_rows(run, points, from, to);
    if (changes.settled > 0 && differ(interval, run)) {
      changes.rows.push_back(from);
      interval = std::move(run);
    } else {
      add_rows(interval, points, from, to);
    }
    changes.settled = to;
  }
  if (changes.settled == 0) changes.settled = series.rows();
  return changes;
}

}  // namespace berth::iada

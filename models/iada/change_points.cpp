#include "models/iada/change_points.h"

#include "models/iada/run_lengths.h"
#include "models/iada/thresholds.h"
#include "models/ml/statistics.h"

namespace berth::iada {
namespace {

constexpr double kUnitOfDeviation = 0.25;  // A metric's unit, as a share of its standard deviation.
constexpr double kLeastShift = 2.5;        // In units.
constexpr double kLeastErrors = 4;         // In standard errors.
constexpr double kUsualSwing = 2.5;        // In standard deviations.
// Fewer rows than this, after which the old behaviour returns, were a burst.
constexpr std::size_t kBriefRows = 10;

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

// The metrics that vary, each in its own unit of noise.
Points in_units(const Series& series) {
  std::vector<std::vector<double>> columns;
  for (std::size_t column = 0; column < std::min(series.metrics.size(), kMaxChannels); ++column) {
    std::vector<double> values = without_gaps(series, column);
    RunningVariance moments;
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

// Rows that behave alike.
struct Stretch {
  std::size_t from = 0;
  std::size_t to = 0;
  std::vector<RunningVariance> metrics;

  void take(const Points& points, std::size_t first, std::size_t end) {
    metrics.resize(points.width);
    for (std::size_t row = first; row < end; ++row) {
      for (std::size_t at = 0; at < points.width; ++at) metrics[at].add(points.row(row)[at]);
    }
    to = end;
  }
  [[nodiscard]] bool is_brief() const { return to - from < kBriefRows; }
};

// Whether some metric's mean has moved both far enough to matter and further than chance would move it. A brief
// stretch must also lie outside the swings that were usual before.
bool differ(const Stretch& before, const Stretch& after) {
  return !std::ranges::equal(before.metrics, after.metrics, [&](const RunningVariance& a, const RunningVariance& b) {
    const double error = std::sqrt((a.variance() / a.count) + (b.variance() / b.count));
    const double swing = after.is_brief() ? kUsualSwing * std::sqrt(a.variance()) : 0;
    return std::abs(a.mean - b.mean) < std::max({kLeastShift, kLeastErrors * error, swing});
  });
}

}  // namespace

Changes find_changes(const Series& series) {
  const Points points = in_units(series);
  std::vector<std::size_t> bounds = likeliest_runs(principal_components(points, kLeastShift));
  bounds.push_back(series.rows());

  std::vector<Stretch> intervals;
  for (std::size_t at = 0; at + 1 < bounds.size(); ++at) {
    if (bounds[at + 1] - bounds[at] < kShortestInterval) continue;
    Stretch run{bounds[at]};
    run.take(points, run.from, bounds[at + 1]);
    if (intervals.size() > 1 && intervals.back().is_brief() && !differ(intervals.end()[-2], run)) {
      const std::size_t burst = intervals.back().from;
      intervals.pop_back();
      intervals.back().take(points, burst, run.to);
    } else if (!intervals.empty() && !differ(intervals.back(), run)) {
      intervals.back().take(points, run.from, run.to);
    } else {
      intervals.push_back(std::move(run));
    }
  }
  Changes changes{.settled = intervals.empty() ? series.rows() : intervals.back().to};
  for (std::size_t at = 1; at < intervals.size(); ++at) changes.rows.push_back(intervals[at].from);
  return changes;
}

}  // namespace berth::iada

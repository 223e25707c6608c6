// Fits the classifier to labelled samples.
#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "models/iada/classifier.h"
#include "models/iada/kmeans.h"
#include "models/iada/trace_csv.h"
#include "models/ml/statistics.h"

namespace berth::iada {
namespace {

constexpr std::size_t kMostSamplesPerLabel = 500;  // Fitting takes the square of their number.
constexpr std::size_t kLandmarksPerLabel = 12;
constexpr double kGamma = 1 / (2 * 40.0 * 40.0);  // All metrics are per cent, so one width serves: 40 points.
constexpr double kCost = 100;
constexpr double kLeastReach = 25;
constexpr double kClearUse = 10;
constexpr double kLeastLevelGap = 5;

struct Labelled {
  std::string name;  // As first written.
  std::vector<std::vector<float>> samples;
};
using Examples = std::map<std::string, Labelled>;  // By the label in lower case.

Examples read_examples(const Training& training) {
  Examples examples;
  for (const DataFile& file : training.data) {
    const Trace trace = read_trace(file, Columns::kLabelled);
    for (std::size_t row = 0; row < trace.series.rows(); ++row) {
      const auto sample = trace.series.row(row);
      const std::string& label = trace.labels[row];
      if (label.empty() || std::ranges::all_of(sample, [](float value) { return std::isnan(value); })) continue;
      examples.try_emplace(lower(label), Labelled{label})
          .first->second.samples.emplace_back(sample.begin(), sample.end());
      if (examples.size() > kMaxLabels) invalid("{}: there are more than {} labels", file.name, kMaxLabels);
    }
  }
  if (examples.size() < 2) invalid("{}: the column 'label' needs at least two labels", training.data.front().name);
  return examples;
}

// NaN if no sample has the metric.
double mean_of(const Labelled& label, std::size_t column) {
  RunningMean mean;
  for (const auto& sample : label.samples) mean.add_unless_nan(sample[column]);
  return mean.value();
}

// Those that every label has.
std::vector<std::size_t> usable_columns(const Examples& examples) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < kIadaMetrics.size(); ++column) {
    if (std::ranges::none_of(examples, [&](const auto& entry) { return std::isnan(mean_of(entry.second, column)); }))
      columns.push_back(column);
  }
  return columns;
}

// A repeated sample counts once, and a blank cell takes the label's mean.
Points distinct_points(const Labelled& label, const std::vector<std::size_t>& columns) {
  std::vector<double> means;
  for (const std::size_t column : columns) means.push_back(mean_of(label, column));
  std::set<std::vector<double>> distinct;
  for (const auto& sample : label.samples) {
    std::vector<double> point = means;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (!std::isnan(sample[columns[at]])) point[at] = sample[columns[at]];
    }
    distinct.insert(std::move(point));
  }
  std::vector<std::vector<double>> chosen;
  std::sample(distinct.begin(), distinct.end(), std::back_inserter(chosen), kMostSamplesPerLabel, std::mt19937_64());
  Points points{columns.size()};
  for (const auto& point : chosen) points.values.insert(points.values.end(), point.begin(), point.end());
  return points;
}

// Half of each metric's least value, for the metrics that are clearly in use in every sample of a label.
std::vector<double> needs_of(const Points& points) {
  std::vector<double> needs(points.row(0).begin(), points.row(0).end());
  for (std::size_t at = 0; at < points.values.size(); ++at)
    needs[at % points.width] = std::min(needs[at % points.width], points.values[at]);
  for (double& need : needs) need = need >= kClearUse ? need / 2 : 0;
  return needs;
}

// Halfway between three k-means centres. A resource that was only ever run flat out has no three levels to learn.
Steps learn_steps(const Examples& examples, std::size_t resource) {
  Points uses{1};
  for (const auto& [name, label] : examples) {
    if (resource_of(name) != resource) continue;
    for (const auto& sample : label.samples) {
      if (const float use = use_of(sample)[resource]; !std::isnan(use)) uses.values.push_back(use);
    }
  }
  std::vector<double> centres = kmeans(uses, 3).values;
  std::ranges::sort(centres);
  const Steps& stated = kThresholds[resource];
  if (centres.size() < 3 || std::min(centres[1] - centres[0], centres[2] - centres[1]) < kLeastLevelGap) return stated;
  const Steps learnt{std::min<float>(stated[0], centres[0]), static_cast<float>((centres[0] + centres[1]) / 2),
                     static_cast<float>((centres[1] + centres[2]) / 2)};
  // The same holds if even the lowest centre is a high load.
  return centres[0] < stated[2] ? learnt : stated;
}

}  // namespace

std::string train_classifier(const Training& training) {
  const Examples examples = read_examples(training);
  const std::vector<std::size_t> columns = usable_columns(examples);
  if (columns.empty()) invalid("{}: no metric was measured for every label", training.data.front().name);

  Points points{columns.size()};
  Points landmarks{columns.size()};
  std::vector<double> needs;
  std::vector<double> targets;
  std::vector<std::string> labels;
  for (const auto& [name, label] : examples) {
    const Points own = distinct_points(label, columns);
    std::ranges::copy(own.values, std::back_inserter(points.values));
    std::ranges::copy(kmeans(own, kLandmarksPerLabel).values, std::back_inserter(landmarks.values));
    std::ranges::copy(needs_of(own), std::back_inserter(needs));
    targets.resize(points.rows(), static_cast<double>(labels.size()));
    labels.push_back(label.name);
    training.progress(fmt::format("{}: {} samples, {} distinct ones used{}", quote(label.name), label.samples.size(),
                                  own.rows(), resource_of(name) ? "" : "; it names no resource, so it sets no level"));
  }
  const Svm svm = fit_svm(points, targets, kGamma, kCost);
  double reach = kLeastReach;
  for (std::size_t row = 0; row < points.rows(); ++row)
    reach = std::max(reach, std::sqrt(nearest(landmarks, points.row(row)).squared_distance));

  return json_object([&](JsonWriter& out) {
    out.field("labels", labels).array("metrics", [&] {
      for (const std::size_t column : columns) out.value(kIadaMetrics[column]);
    });
    out.field("gamma", svm.gamma).field("vectors", svm.vectors.values).field("weights", svm.weights.values);
    out.field("offsets", svm.offsets).field("landmarks", landmarks.values).field("reach", reach);
    out.field("needs", needs).object("steps", [&] {
      for (std::size_t resource = 0; resource < kResources; ++resource)
        out.field(kPressureNames[resource], learn_steps(examples, resource));
    });
  });
}

}  // namespace berth::iada

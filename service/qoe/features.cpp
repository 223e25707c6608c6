#include "service/qoe/features.h"

#include <numeric>
#include <set>

#include "base/csv_cell.h"
#include "base/error.h"
#include "core/metric_names.h"
#include "models/ml/statistics.h"

namespace berth {
namespace {

constexpr std::size_t kMostTrainingRows = 100'000;
// A workload's sample and its node's are sent together, but need not bear the very same time.
constexpr double kSampleSlackSeconds = 0.25;

struct StoredRun {
  Series node;
  Series own;
  Series qoe;
};

void append_cells(std::string& csv, std::span<const float> values) {
  for (const float value : values) csv += std::isnan(value) ? "," : fmt::format(",{}", value);
}

void append_run(std::string& csv, const StoredRun& run) {
  const std::vector<float> nothing(run.own.metrics.size(), NAN);
  std::size_t own = 0;
  std::size_t report = 0;
  for (std::size_t row = 0; row < run.node.rows(); ++row) {
    const double time = run.node.times[row];
    const double next = row + 1 < run.node.rows() ? run.node.times[row + 1] : INFINITY;
    while (own < run.own.rows() &&
           run.own.times[own] <= std::min(time + kSampleSlackSeconds, std::midpoint(time, next)))
      ++own;
    RunningMean qoe;
    for (; report < run.qoe.rows() && run.qoe.times[report] < next; ++report) {
      if (run.qoe.times[report] >= time - kSampleSlackSeconds) qoe.add(run.qoe.at(report, 0));
    }
    csv += fmt::format("{}", time);
    append_cells(csv, run.node.row(row));
    append_cells(csv, own > 0 ? run.own.row(own - 1) : nothing);
    append_cells(csv, std::array{qoe.as_float()});
    csv += '\n';
  }
}

}  // namespace

Series model_input(const Series& node, const ClassProfile& profile, const std::vector<std::string>& features) {
  Series input = node.select(features);
  std::size_t measured = 0;
  std::size_t lacking = 0;
  for (std::size_t column = 0; column < features.size(); ++column) {
    const std::string_view name = features[column];
    if (node.find(name)) {
      ++measured;
      continue;
    }
    const bool is_own = name.starts_with(kOwnMetricPrefix);
    auto usual = profile.find(name);
    if (usual == profile.end() && is_own) usual = profile.find(name.substr(kOwnMetricPrefix.size()));
    if (usual == profile.end()) {
      lacking += is_own ? 0 : 1;
      continue;
    }
    for (std::size_t row = 0; row < input.rows(); ++row) input.values[(row * features.size()) + column] = usual->second;
  }
  return measured > 0 && measured >= lacking ? input : Series();
}

std::string training_csv(const Fleet& fleet, const TelemetryStore& telemetry, const Symbol& workload_class) {
  std::vector<StoredRun> runs;
  std::set<std::string> node_metrics;
  std::set<std::string> own_metrics;
  std::size_t rows = 0;
  for (const auto& reporter : telemetry.list(SubjectKind::kQoe)) {
    const Consumer* workload = fleet.consumer(reporter.uuid);
    if (workload == nullptr || workload->workload_class != workload_class || rows > kMostTrainingRows) continue;
    const Uuid& home = fleet.node(fleet.residences(*workload).front().node).root().uuid;
    // What it reported before its last move was felt on another node.
    const auto& run = runs.emplace_back(
        telemetry.series({SubjectKind::kNode, home}), telemetry.series({SubjectKind::kWorkload, workload->uuid}),
        telemetry.series({SubjectKind::kQoe, workload->uuid}, static_cast<double>(workload->moved_at)));
    node_metrics.insert(run.node.metrics.begin(), run.node.metrics.end());
    own_metrics.insert(run.own.metrics.begin(), run.own.metrics.end());
    rows += run.node.rows();
  }
  std::erase_if(node_metrics, [](const std::string& name) {
    return name == "time" || name == kQoeMetric || name.starts_with(kOwnMetricPrefix);
  });
  own_metrics.erase(std::string(kQoeMetric));

  std::string csv = "time";
  for (const auto& name : node_metrics) csv += ',' + csv_cell(name);
  for (const auto& name : own_metrics) csv += ',' + csv_cell(std::string(kOwnMetricPrefix) + name);
  csv += fmt::format(",{}\n", kQoeMetric);
  for (const auto& run : runs) append_run(csv, {run.node.select(node_metrics), run.own.select(own_metrics), run.qoe});
  return csv;
}

}  // namespace berth

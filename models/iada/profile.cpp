#include "models/iada/profile.h"

#include "models/iada/change_points.h"
#include "models/ml/statistics.h"

namespace berth::iada {
namespace {

constexpr std::size_t kMostVotes = 32;  // The SVM sees this many samples of a longer interval, spread over it.
constexpr double kLeastQueueShare = 0.2;
constexpr float kHoldingMargin = 0.15F;
// With this many changes in a window, the swings are themselves the behaviour.
constexpr std::size_t kRestlessChanges = 4;

using Tallies = std::array<RunningMean, kResources>;

// The paper's queues: each resource's use in the samples that the SVM gives to it. Nothing if most are unlike the
// training data.
std::optional<Tallies> queues_of(const Series& series, std::size_t from, std::size_t to, const Classifier& classifier) {
  const std::size_t votes = std::min(to - from, kMostVotes);
  Tallies queues;
  std::size_t familiar = 0;
  for (std::size_t vote = 0; vote < votes; ++vote) {
    const Reading sample = series.row(from + (vote * (to - from) / votes));
    if (const auto resource = classifier.resource(sample)) {
      queues[*resource].add_unless_nan(use_of(sample)[*resource]);
      ++familiar;
    }
  }
  if (2 * familiar <= votes) return std::nullopt;
  for (RunningMean& queue : queues) {
    if (queue.weight < kLeastQueueShare * votes) queue = {};
  }
  return queues;
}

}  // namespace

Measured classify(const Series& series, std::size_t from, std::size_t to, const Classifier* classifier,
                  const std::optional<Levels>& held) {
  Tallies all;
  for (std::size_t row = from; row < to; ++row) {
    const Use use = use_of(series.row(row));
    for (std::size_t resource = 0; resource < kResources; ++resource) all[resource].add_unless_nan(use[resource]);
  }
  const auto queues = classifier != nullptr ? queues_of(series, from, to, *classifier) : std::nullopt;
  const auto level = [&](std::size_t resource, float scale) {
    if (queues && (*queues)[resource].weight > 0)
      return level_of(scale * (*queues)[resource].as_float(), classifier->steps(resource));
    // Beside the resource that the SVM names, the paper calls the others absent. They are only one level lower here.
    const Level stated = level_of(scale * all[resource].as_float(), kThresholds[resource]);
    return queues && stated > Level::kAbsent ? static_cast<Level>(static_cast<int>(stated) - 1) : stated;
  };
  Measured levels;
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    if (all[resource].weight == 0) continue;
    const bool holds = held && level(resource, 1 - kHoldingMargin) <= (*held)[resource] &&
                       (*held)[resource] <= level(resource, 1 + kHoldingMargin);
    levels[resource] = holds ? (*held)[resource] : level(resource, 1);
  }
  return levels;
}

std::vector<Interval> profile(const Series& series, const Classifier* classifier) {
  if (series.rows() == 0) return {};
  const bool has_levels = std::ranges::equal(series.metrics, kIadaMetrics);
  std::vector<std::size_t> ends = find_changes(series).rows;
  ends.push_back(series.rows());
  std::vector<Interval> intervals;
  std::size_t from = 0;
  for (const std::size_t to : ends) {
    intervals.push_back({from, to, has_levels ? classify(series, from, to, classifier) : Measured()});
    from = to;
  }
  return intervals;
}

Present present_state(const Series& window, const Classifier* classifier, const std::optional<Levels>& held) {
  const Changes changes = find_changes(window);
  if (changes.rows.size() >= kRestlessChanges) return {classify(window, 0, window.rows(), classifier, held)};
  if (changes.rows.empty()) return {classify(window, 0, changes.settled, classifier, held)};
  const std::size_t from = changes.rows.back();
  return {classify(window, from, changes.settled, classifier, held), window.times[from]};
}

Measured with_declared(Measured measured, const Levels* declared) {
  for (std::size_t resource = 0; declared != nullptr && resource < kResources; ++resource) {
    if (!measured[resource]) measured[resource] = (*declared)[resource];
  }
  return measured;
}

Levels or_absent(const Measured& measured) {
  Levels levels{};
  std::ranges::transform(measured, levels.begin(), [](const auto& level) { return level.value_or(Level::kAbsent); });
  return levels;
}

void write_measured(JsonWriter& out, const Measured& levels) {
  out.object([&] {
    for (std::size_t resource = 0; resource < kResources; ++resource) {
      if (const auto level = levels[resource])
        out.field(kPressureNames[resource], kLevelNames[static_cast<std::size_t>(*level)]);
    }
  });
}

}  // namespace berth::iada

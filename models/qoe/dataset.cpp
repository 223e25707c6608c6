#include "models/qoe/dataset.h"

#include <cfloat>

#include "base/error.h"
#include "base/text.h"
#include "models/qoe/table.h"
#include "models/qoe/timeline.h"

namespace berth::qoe {
namespace {

constexpr std::size_t kLeastSamples = 40;
// With this many runs, validation holds out later runs; with fewer, the later part of each.
constexpr std::size_t kRunsToHoldOutWhole = 5;
// A target that was measured once for a stretch of rows must not lie on both sides of a split, up to this share of all.
constexpr double kLongestHeldTarget = 0.02;

void assign_positions(std::span<Sample> samples) {
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const double position = static_cast<double>(at) / static_cast<double>(samples.size());
    const bool is_held = at > 0 && samples[at].target == samples[at - 1].target &&
                         position - samples[at - 1].position < kLongestHeldTarget;
    samples[at].position = is_held ? samples[at - 1].position : position;
  }
}

// Gives the number of labelled runs.
std::size_t append_runs(Dataset& data, const Table& table) {
  const Series aligned = table.series.select(data.series.metrics);
  std::size_t runs = 0;
  for (const auto& run : find_runs(aligned.times)) {
    const std::size_t start = data.series.rows();
    const std::size_t earlier = data.samples.size();
    for (const std::size_t row : run) {
      if (!std::isnan(table.targets[row])) data.samples.push_back({start, data.series.rows(), table.targets[row]});
      data.series.append(aligned.times[row], aligned.row(row));
    }
    assign_positions(std::span(data.samples).subspan(earlier));
    runs += data.samples.size() > earlier ? 1 : 0;
  }
  return runs;
}

// Clocks, running totals, and the numbers of rows or runs: later rows always lie beyond what was learned from them.
bool is_counter(const Dataset& data, std::size_t column) {
  constexpr std::array<std::string_view, 6> kNames{"time", "time_s", "timestamp", "index", "row", "id"};
  if (std::ranges::count(kNames, data.series.metrics[column]) > 0) return true;
  std::size_t steps = 0;
  std::size_t rises = 0;
  bool counts_by_one = true;
  bool creeps = true;  // As seconds since 1970 do, which a float holds only to the nearest 128.
  for (std::size_t at = 1; at < data.samples.size(); ++at) {
    const Sample& before = data.samples[at - 1];
    const Sample& after = data.samples[at];
    const float step = data.series.at(after.row, column) - data.series.at(before.row, column);
    if (before.run_start != after.run_start || std::isnan(step)) continue;
    if (step < 0) return false;
    ++steps;
    rises += step > 0 ? 1 : 0;
    counts_by_one = counts_by_one && (step == 0 || step == 1);
    creeps = creeps && step <= 2 * FLT_EPSILON * data.series.at(after.row, column);
  }
  constexpr std::size_t kLeastRises = 20;
  return (rises > 0 && creeps) || (rises >= kLeastRises && (counts_by_one || rises * 10 >= steps * 9));
}

void keep_telling_columns(Dataset& data, const Training& training) {
  std::vector<std::string> kept;
  for (std::size_t column = 0; column < data.series.metrics.size(); ++column) {
    std::vector<float> known;
    for (std::size_t row = 0; row < data.series.rows(); ++row) {
      if (!std::isnan(data.series.at(row, column))) known.push_back(data.series.at(row, column));
    }
    const std::string& name = data.series.metrics[column];
    const auto skip = [&](const char* why) {
      training.progress(fmt::format("skipped {}, which {}", quote(name), why));
    };
    if (known.empty()) {
      skip("is empty");
    } else if (std::ranges::min(known) == std::ranges::max(known)) {
      skip("never changes");
    } else if (is_counter(data, column)) {
      skip("only counts up");
    } else {
      kept.push_back(name);
      data.usual.push_back(quantile(std::move(known), 0.5));
    }
  }
  if (kept.empty()) invalid("there is nothing to learn from: beside the target, no column holds a metric that varies");
  data.series = data.series.select(kept);
}

}  // namespace

Samples Dataset::between(double from, double to, std::size_t most) const {
  Samples found;
  std::ranges::copy_if(samples, std::back_inserter(found),
                       [=](const Sample& sample) { return sample.position >= from && sample.position < to; });
  if (found.size() <= most) return found;
  for (std::size_t at = 0; at < most; ++at) found[at] = found[at * found.size() / most];
  found.resize(most);
  return found;
}

Dataset load_dataset(const Training& training) {
  Dataset data;
  std::vector<Table> tables;
  for (const DataFile& file : training.data) {
    const Table& table = tables.emplace_back(read_training_table(file, training));
    for (const auto& name : table.series.metrics) {
      if (!data.series.find(name)) data.series.metrics.push_back(name);
    }
    if (data.time.empty()) data.time = table.time;
  }
  std::size_t runs = 0;
  for (const Table& table : tables) runs += append_runs(data, table);
  if (data.samples.size() < kLeastSamples) {
    invalid("too little data: {} rows have a target, and training needs at least {}", data.samples.size(),
            kLeastSamples);
  }
  const auto [least, most] = std::ranges::minmax(targets_of(data.samples));
  if (least == most) invalid("there is nothing to learn: the target is {} in every row", least);
  if (runs >= kRunsToHoldOutWhole) assign_positions(data.samples);
  keep_telling_columns(data, training);
  training.progress(fmt::format("{} rows with a target in {} run{}, {} features", data.samples.size(), runs,
                                runs == 1 ? "" : "s", data.usual.size()));
  return data;
}

std::vector<float> targets_of(const Samples& samples) {
  std::vector<float> targets;
  for (const Sample& sample : samples) targets.push_back(sample.target);
  return targets;
}

float quantile(std::vector<float> values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

}  // namespace berth::qoe

#include "models/ts_dtw/sketch.h"

#include <numeric>

#include "base/error.h"
#include "models/ml/model_file.h"

namespace berth {

std::optional<Curve> curve_of(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  const std::size_t count = values.size();
  if (count == 0) return std::nullopt;
  Curve curve{};
  for (std::size_t point = 0; point < kSketchPoints; ++point) {
    if (count >= kSketchPoints) {
      const std::size_t first = point * count / kSketchPoints;
      const auto bin = std::span(values).subspan(first, ((point + 1) * count / kSketchPoints) - first);
      curve[point] = static_cast<float>(std::accumulate(bin.begin(), bin.end(), 0.0) / bin.size());
    } else {
      const double position = static_cast<double>(point * (count - 1)) / (kSketchPoints - 1);
      const auto before = static_cast<std::size_t>(position);
      curve[point] =
          static_cast<float>(std::lerp(values[before], values[std::min(before + 1, count - 1)], position - before));
    }
    curve[point] = static_cast<float>(std::clamp<double>(curve[point], -kMaxCounterValue, kMaxCounterValue));
  }
  return curve;
}

Sketch sketch_of(const Series& series) {
  Sketch sketch;
  for (std::size_t column = 0; column < series.metrics.size(); ++column) {
    std::vector<float> values(series.rows());
    for (std::size_t row = 0; row < series.rows(); ++row) values[row] = series.at(row, column);
    if (const auto curve = curve_of(std::move(values))) sketch[series.metrics[column]] = *curve;
  }
  return sketch;
}

double mean_of(const Curve& curve) { return std::accumulate(curve.begin(), curve.end(), 0.0) / kSketchPoints; }

void write_sketch(JsonWriter& out, const Sketch& sketch) {
  out.object([&] {
    for (const auto& [counter, curve] : sketch) out.field(counter, curve);
  });
}

Sketch read_sketch(const Json& json) {
  Sketch sketch;
  for (const auto& [counter, curve] : json.members())
    std::ranges::copy(model_numbers(curve.items(), counter, kSketchPoints), sketch[counter].begin());
  if (sketch.empty()) invalid("a profile has no counters");
  return sketch;
}

CounterScale::CounterScale(std::span<const Sketch* const> sketches) {
  std::map<std::string, std::vector<const Curve*>> by_counter;
  for (const Sketch* sketch : sketches) {
    for (const auto& [counter, curve] : *sketch) by_counter[counter].push_back(&curve);
  }
  std::vector<std::string> names;
  for (const auto& entry : by_counter) names.push_back(entry.first);
  std::ranges::stable_sort(names, std::greater<>(), [&](const std::string& name) { return by_counter[name].size(); });
  for (const auto& name : names) {
    const auto& curves = by_counter[name];
    double mean = 0;
    for (const Curve* curve : curves) mean += mean_of(*curve) / curves.size();
    double squares = 0;
    for (const Curve* curve : curves) {
      for (const float value : *curve) squares += (value - mean) * (value - mean);
    }
    const double deviation = std::sqrt(squares / (curves.size() * kSketchPoints));
    if (deviation <= 1e-6 * std::abs(mean) || counters_.size() == kMaxCounters) continue;
    counters_.push_back(name);
    means_.push_back(mean);
    deviations_.push_back(deviation);
  }
}

ScaledSketch CounterScale::apply(const Sketch& sketch) const {
  constexpr double kFarthest = 1e3;  // Keeps sums of squares finite.
  ScaledSketch scaled(counters_.size());
  for (std::size_t at = 0; at < counters_.size(); ++at) {
    const auto found = sketch.find(counters_[at]);
    if (found == sketch.end()) continue;
    for (float& value : scaled[at].emplace(found->second))
      value = static_cast<float>(std::clamp((value - means_[at]) / deviations_[at], -kFarthest, kFarthest));
  }
  return scaled;
}

bool has_counters(const ScaledSketch& sketch) {
  return std::ranges::any_of(sketch, [](const auto& curve) { return curve.has_value(); });
}

}  // namespace berth

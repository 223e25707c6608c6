// Counter series brought to one length and one scale, so that any two compare in bounded time.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "base/json_writer.h"
#include "models/ml/series.h"

namespace berth {

inline constexpr std::size_t kSketchPoints = 48;
inline constexpr std::size_t kSketchBand = 6;
inline constexpr std::size_t kMaxCounters = 64;
inline constexpr double kMaxCounterValue = 1e18;

using Curve = std::array<float, kSketchPoints>;
// By counter. One that was never measured is absent.
using Sketch = std::map<std::string, Curve>;

// Averages a longer series and interpolates a shorter one, over its measured values. Nothing if it has none.
std::optional<Curve> curve_of(std::vector<float> values);
Sketch sketch_of(const Series& series);
double mean_of(const Curve& curve);

void write_sketch(JsonWriter& out, const Sketch& sketch);
// Reads what `write_sketch` wrote, or throws Error.
Sketch read_sketch(const Json& json);

// A curve for each of a scale's counters; nothing where it is missing.
using ScaledSketch = std::vector<std::optional<Curve>>;

// Puts each counter in standard deviations from its mean, so that none outweighs the others by its unit.
class CounterScale {
 public:
  CounterScale() = default;
  // Takes the `kMaxCounters` most common counters. One that never varies tells nothing apart, and is left out.
  explicit CounterScale(std::span<const Sketch* const> sketches);

  [[nodiscard]] const std::vector<std::string>& counters() const { return counters_; }
  [[nodiscard]] ScaledSketch apply(const Sketch& sketch) const;

 private:
  std::vector<std::string> counters_;
  std::vector<double> means_;
  std::vector<double> deviations_;
};

bool has_counters(const ScaledSketch& sketch);

}  // namespace berth

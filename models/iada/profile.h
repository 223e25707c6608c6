// A workload's levels: over each interval of a series, and now. Each series here has kIadaMetrics, in their order,
// and a null classifier means thresholds.
#pragma once

#include "base/json_writer.h"
#include "models/iada/classifier.h"
#include "models/ml/series.h"

namespace berth::iada {

// A workload's present state is judged from this many of its latest samples, which bounds the cost of each.
inline constexpr std::size_t kWindow = 60;

// Nothing for a resource that was not measured.
using Measured = std::array<std::optional<Level>, kResources>;

struct Interval {
  std::size_t from = 0;
  std::size_t to = 0;  // The row after its last.
  Measured levels;
};

// Use has to pass a threshold by a margin to leave a level that is `held`.
Measured classify(const Series& series, std::size_t from, std::size_t to, const Classifier* classifier,
                  const std::optional<Levels>& held = {});

// This one takes any series. The intervals cover it, and meet at its change points.
std::vector<Interval> profile(const Series& series, const Classifier* classifier);

struct Present {
  Measured levels;
  std::optional<double> changed_at;  // The time of the last change point, if the window has one.
};
Present present_state(const Series& window, const Classifier* classifier, const std::optional<Levels>& held);

// What was not measured is taken from `declared`, which may be null.
Measured with_declared(Measured measured, const Levels* declared);
// What is still unknown then costs nothing.
Levels or_absent(const Measured& measured);

void write_measured(JsonWriter& out, const Measured& levels);

}  // namespace berth::iada

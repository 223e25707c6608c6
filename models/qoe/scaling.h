// Brings inputs and targets to the scale that models learn on, and keeps them from extrapolating.
#pragma once

#include <span>
#include <vector>

#include "base/json_writer.h"

namespace berth::qoe {

// Standardises a value, after holding it within the range seen in training, outliers aside.
struct Scale {
  float low = 0;
  float high = 0;
  float mean = 0;
  float deviation = 1;

  static Scale fit(const std::vector<float>& values);
  static Scale read(const Json& json);
  void write(JsonWriter& out) const;

  [[nodiscard]] float apply(float value) const;
};

struct TargetScale {
  bool is_logarithmic = false;
  Scale scale;     // Of the logarithm, if so.
  float gain = 1;  // A model of the logarithm predicts the median; this lifts that to the mean.

  // Whether a logarithm is worth trying, as for latencies.
  static bool has_heavy_tail(const std::vector<float>& targets);
  static TargetScale fit(std::vector<float> targets, bool is_logarithmic);
  static TargetScale read(const Json& json);
  void write(JsonWriter& out) const;

  [[nodiscard]] float apply(float target) const;
  // Finite and within the range seen in training, whatever `output` is.
  [[nodiscard]] float restore(float output) const;
};

}  // namespace berth::qoe

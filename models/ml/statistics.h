// Means and variances of values that come one at a time.
#pragma once

#include <algorithm>
#include <cmath>

namespace berth {

struct RunningMean {
  double sum = 0;
  double weight = 0;

  void add(double value, double its_weight = 1) {
    sum += value * its_weight;
    weight += its_weight;
  }
  void add_unless_nan(double value) {
    if (!std::isnan(value)) add(value);
  }
  // NaN before the first value.
  [[nodiscard]] double value() const { return weight > 0 ? sum / weight : NAN; }
  [[nodiscard]] float as_float() const { return static_cast<float>(value()); }
};

// Welford's method, which stays accurate where the mean is large beside the deviation.
struct RunningVariance {
  double count = 0;
  double mean = 0;
  double squares = 0;  // Of the deviations from the mean.

  void add(double value) {
    const double error = value - mean;
    mean += error / ++count;
    squares += error * (value - mean);
  }
  // Of the values themselves, not of a population that they were drawn from.
  [[nodiscard]] double variance() const { return squares / std::max(count, 1.0); }
};

}  // namespace berth

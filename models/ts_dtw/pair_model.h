// Predicts one class's slowdown beside another from their solo profiles (TS-DTW, Eq. 2).
//
// The paper fits a model for each sufferer, which cannot speak for a new one. Here one model serves all, so it also
// reads the sufferer's means, and their products with the neighbour's. It predicts the slowdown's logarithm.
#pragma once

#include "models/ml/ridge.h"
#include "models/ts_dtw/sketch.h"

namespace berth {

inline constexpr std::size_t kMaxProfiles = 256;

// By class.
using SoloProfiles = std::map<std::string, Sketch>;

CounterScale scale_of(const SoloProfiles& profiles);
// A missing counter counts as an average one.
std::vector<double> pair_features(const ScaledSketch& sufferer, const ScaledSketch& neighbour, bool with_dtw);

struct PairModel {
  PairModel() = default;
  // Throws Error unless it is what `json()` wrote.
  explicit PairModel(const Json& json);
  [[nodiscard]] std::string json() const;

  // Both are on this model's scale.
  [[nodiscard]] double slowdown(const ScaledSketch& sufferer, const ScaledSketch& neighbour) const;

  SoloProfiles profiles;  // Those that it was trained with. They set its scale.
  CounterScale scale;
  bool with_dtw = true;
  LinearFit fit;
  // A line says nothing about what lies beyond its data, so predictions stay within the slowdowns seen.
  double least = 1;
  double most = 1;
  double uncertainty = 0;  // The root mean square error of the logarithm, on classes left out.
};

}  // namespace berth

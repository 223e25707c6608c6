// One fitted predictor. A QoE model is the weighted mean of one to three.
#pragma once

#include <array>

#include "models/ml/boosted_trees.h"
#include "models/ml/ridge.h"
#include "models/qoe/lstm.h"
#include "models/qoe/scaling.h"
#include "models/qoe/window.h"

namespace berth::qoe {

enum class Method : std::uint8_t { kRidge, kTrees, kLstm };
inline constexpr std::array<std::string_view, 3> kMethodNames{"ridge", "trees", "lstm"};
inline std::string_view name_of(Method method) { return kMethodNames.at(static_cast<std::size_t>(method)); }

struct Member {
  Method method = Method::kRidge;
  std::vector<std::size_t> columns;  // Of the window.
  bool has_history = false;          // Whether the summary has recent means beside the latest row.
  std::vector<Scale> scales;         // For each value of the summary; trees need none.
  TargetScale target;
  // Only the method's own is filled.
  LinearFit ridge;
  BoostedTrees trees;
  Lstm lstm;

  // `features` names the window's columns. Throws Error.
  static Member read(const Json& json, const std::vector<std::string>& features);
  void write(JsonWriter& out, const std::vector<std::string>& features) const;

  [[nodiscard]] std::size_t summary_width() const;
  // What ridge and trees read, unscaled.
  [[nodiscard]] std::vector<float> summary(const Window& window) const;
  [[nodiscard]] std::vector<double> scaled(std::span<const float> summary) const;
  // What the LSTM reads: a full window, scaled. A short one starts with copies of its first row.
  [[nodiscard]] std::vector<float> sequence(const Window& window) const;

  [[nodiscard]] float predict(const Window& window) const;
};

}  // namespace berth::qoe

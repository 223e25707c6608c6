// A trained predictor of quality of experience.
#pragma once

#include <memory>

#include "base/json.h"
#include "models/ml/series.h"

namespace berth {

// Immutable, and safe on any thread.
class QoeModel {
 public:
  // From the `model` of a file of the kind "qoe". Throws Error.
  explicit QoeModel(const Json& model);

  // The metrics that it reads, in lower case.
  [[nodiscard]] const std::vector<std::string>& features() const;
  // How many of the latest rows it looks at.
  [[nodiscard]] std::size_t window() const;
  // Root mean square, on rows that training had not seen.
  [[nodiscard]] float validation_error() const;
  // The 1st and 99th percentile of the target in training.
  [[nodiscard]] std::pair<float, float> range() const;

  // The QoE at the last row. `recent` has `features()` as its columns, at least one row, and may have gaps.
  [[nodiscard]] float predict(const Series& recent) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace berth

// IADA's trained classifier: an SVM names the resource that a sample stresses, and k-means centres divide its levels.
#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "models/iada/svm.h"
#include "models/iada/thresholds.h"
#include "models/ml/model_file.h"

namespace berth::iada {

inline constexpr const char* kClassifierKind = "classifier";

// "cache_miss" is the cache's, "io" the disk's. Nothing if the label names no resource.
std::optional<std::size_t> resource_of(std::string_view label);

// Gives the model as JSON. Throws Error.
std::string train_classifier(const Training& training);

// Safe on any thread.
class Classifier {
 public:
  // Throws Error if the model is not sound.
  explicit Classifier(const Json& model);

  // The resource that the SVM names, unless the sample is unlike the training data.
  [[nodiscard]] std::optional<std::size_t> resource(Reading metrics) const;
  // The SVM's label, or else the resource that the thresholds name.
  [[nodiscard]] std::string_view label(Reading metrics) const;
  [[nodiscard]] const Steps& steps(std::size_t resource) const { return steps_[resource]; }

 private:
  [[nodiscard]] std::optional<std::size_t> verdict(Reading metrics) const;

  std::vector<std::string> labels_;
  std::vector<std::optional<std::size_t>> resources_;  // Of each label.
  std::vector<std::size_t> columns_;                   // The metrics that it was trained on.
  Svm svm_;
  Points landmarks_;  // A sample further than `reach_` from all of them is unlike the training data.
  double reach_ = INFINITY;
  Points needs_;  // For each label: a sample with less of any metric is unlike its training data too.
  std::array<Steps, kResources> steps_{};
};

}  // namespace berth::iada

// What each class's trained model predicts on each node, as an overlay.
#pragma once

#include <cmath>
#include <map>

#include "core/node_table.h"

namespace berth {

struct ClassPredictions {
  struct Prediction {
    double time = 0;  // Of the node's last sample.
    float qoe = 0;
    float covered = 0;  // The claimed CPUs whose work that sample includes.
    float cores = 1;
  };

  NodeTable<Prediction> nodes;
  std::size_t predicted_nodes = 0;
  float mean = NAN;  // Over those.
  float low = 0;     // The range that the model was trained on.
  float high = 0;

  float validation_error = 0;
  float observed_error = NAN;  // Root mean square, over the latest observations.
  std::size_t observations = 0;
  bool drifted = false;  // Its predictions are then only compared with observations, not used.
};

struct QoePredictions {
  std::map<Symbol, ClassPredictions> classes;
};

// Null if the class has no model.
inline const ClassPredictions* class_predictions(const Fleet& fleet, const Symbol& workload_class) {
  const auto* predictions = fleet.overlays().find<QoePredictions>();
  if (predictions == nullptr) return nullptr;
  const auto found = predictions->classes.find(workload_class);
  return found != predictions->classes.end() ? &found->second : nullptr;
}

}  // namespace berth

// Quality of experience, predicted from each class's curve and the slowdown that a placement would cause.
#pragma once

#include <span>
#include <vector>

#include "models/forecast.h"

namespace berth {

// Linear between the points, and level beyond the first and the last.
float qoe_at(std::span<const QoePoint> curve, float slowdown);

// What a placement would do to workloads of one kind on a node.
struct QoeEffect {
  const WorkloadClass* workload_class = nullptr;
  bool is_newcomer = false;
  float count = 1;
  float minimum = 0;  // 0 means none.
  float before = 0;   // For the newcomer, its QoE alone.
  float after = 0;
};

// For one decision on one thread.
class QoeForecast {
 public:
  explicit QoeForecast(const Question& question);

  // Whether the newcomer's class, or any that runs, has a curve.
  static bool applies(const Question& question);

  // One for each kind that has a curve. They last until the next call.
  std::span<const QoeEffect> effects(const Node& node);

 private:
  const Question* question_;
  const WorkloadClass* own_class_;
  Forecast forecast_;
  std::vector<QoeEffect> effects_;
};

}  // namespace berth

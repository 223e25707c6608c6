#include "models/qoe_forecast.h"

#include <cmath>

namespace berth {
namespace {

bool has_curve(const WorkloadClass* declared) { return declared != nullptr && !declared->qoe_curve.empty(); }

QoeEffect effect_on(const WorkloadClass& declared, const Limits& limits, PairTable::Shift slowdown) {
  return {.workload_class = &declared,
          .minimum = limits.min_qoe > 0 ? limits.min_qoe : declared.min_qoe,
          .before = qoe_at(declared.qoe_curve, slowdown.before),
          .after = qoe_at(declared.qoe_curve, slowdown.after)};
}

}  // namespace

float qoe_at(std::span<const QoePoint> curve, float slowdown) {
  const auto next = std::ranges::upper_bound(curve, slowdown, {}, &QoePoint::slowdown);
  if (next == curve.begin()) return curve.front().qoe;
  if (next == curve.end()) return curve.back().qoe;
  const QoePoint& last = *(next - 1);
  return std::lerp(last.qoe, next->qoe, (slowdown - last.slowdown) / (next->slowdown - last.slowdown));
}

QoeForecast::QoeForecast(const Question& question)
    : question_(&question),
      own_class_(question.fleet.declared_class(question.workload.workload_class)),
      forecast_(question) {}

bool QoeForecast::applies(const Question& question) {
  return has_curve(question.fleet.declared_class(question.workload.workload_class)) ||
         std::ranges::any_of(question.fleet.census(),
                             [](const auto& entry) { return has_curve(entry.declared.get()); });
}

std::span<const QoeEffect> QoeForecast::effects(const Node& node) {
  effects_.clear();
  const PairTable& table = forecast_.table_for(node);
  if (has_curve(own_class_)) {
    const Limits& limits = question_->workload.constraints.limits;
    effects_.emplace_back(effect_on(*own_class_, limits, {1, table.newcomer_slowdown(node)})).is_newcomer = true;
  }
  for (const auto& cohort : node.cohorts) {
    const WorkloadClass* declared = question_->fleet.census()[cohort.slot].declared.get();
    if (!has_curve(declared)) continue;
    effects_.push_back(effect_on(*declared, cohort.limits, table.resident_slowdown(node, cohort)));
    effects_.back().count = static_cast<float>(cohort.count);
  }
  return effects_;
}

}  // namespace berth

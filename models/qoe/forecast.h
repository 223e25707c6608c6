// Quality of experience on any node: from the class's model where it has a fresh prediction, or else from its curve
// and the slowdown that a placement would cause.
#pragma once

#include <span>
#include <vector>

#include "models/qoe/bound.h"
#include "models/qoe/predictions.h"
#include "models/slowdown/model.h"

namespace berth {

// Linear between the points, and level beyond the first and the last.
float qoe_at(std::span<const QoePoint> curve, float slowdown);

// The worst QoE that a workload accepts, and which way is worse.
struct QoeObjective {
  QoeObjective() = default;
  // `declared` may be null.
  QoeObjective(const WorkloadClass* declared, const Limits& limits);

  [[nodiscard]] bool is_better(float qoe, float than) const { return lower_is_better ? qoe < than : qoe > than; }
  // From 0 if the objective is met, or there is none, to 1.
  [[nodiscard]] float shortfall(float qoe) const;

  float bound = 0;  // 0 means none.
  bool lower_is_better = false;
};

enum class QoeSource : std::uint8_t { kCurve, kModel, kAverage };
std::string_view describe(QoeSource source);

// What a placement would do to workloads of one kind on a node.
struct QoeEffect {
  const Symbol* workload_class = nullptr;
  QoeObjective objective;
  QoeSource source = QoeSource::kCurve;
  bool is_newcomer = false;
  float count = 1;
  float before = 0;  // For the newcomer, its QoE alone.
  float after = 0;
  float points_lost = 0;  // By each, as on a five-point scale.

  // A resident that already misses its objective counts only if it is made worse, and a guess never counts.
  [[nodiscard]] float shortfall() const {
    return source == QoeSource::kAverage || (!is_newcomer && points_lost <= 0) ? 0 : objective.shortfall(after);
  }
};

// For one decision on one thread.
class QoeForecast {
 public:
  explicit QoeForecast(const Question& question);
  // Whether the newcomer's class, or any that runs, has a curve or a model.
  static bool applies(const Question& question);

  // Nothing if there is no way to tell.
  std::optional<QoeEffect> on_newcomer(const Node& node);
  std::optional<QoeEffect> on_resident(const Node& node, const Occupant& occupant);
  std::vector<QoeEffect> effects(const Node& node);
  // How far this QoE is from the class's best, as on a five-point scale; 0 if the class has no curve or model.
  [[nodiscard]] float points_below_best(ClassSlot slot, float qoe) const;
  // Of its effects there.
  float greatest_shortfall(const Node& node);
  float points_lost(const Node& node);
  // Null where only the residents themselves can tell.
  QoeBound* bound();
  // The newcomer's QoE there and what predicted it, in words.
  std::string explain(const Node& node);

 private:
  struct Predictors {
    Predictors(const Fleet& fleet, const Symbol& workload_class, const WorkloadClass* entry);

    const Symbol* name;
    const WorkloadClass* declared;
    std::span<const QoePoint> curve;
    const ClassPredictions* model;  // Null too if it has drifted.
    float best = 0;
    float worst = 0;
    float points_per_unit = 1;  // Negative if lower is better.
  };

  struct Verdict {
    const Node* node = nullptr;
    float points_lost = 0;
    float greatest_shortfall = 0;
  };

  [[nodiscard]] const ClassPredictions::Prediction* prediction(const Predictors& own, const Node& node) const;
  float with_latest_claims(const Predictors& own, const Node& node, const ClassPredictions::Prediction& predicted);
  template <typename Visit>
  void for_each_effect(const Node& node, Visit visit);
  bool is_safe(const Node& node, const Occupant& occupant, float most_waiting);
  static float crowded(const Predictors& own, float qoe, float share);

  const Question* question_;
  Predictors newcomer_;
  std::vector<Predictors> by_slot_;
  float newcomer_cpus_;
  SlowdownModel slowdown_;
  const NodePage* claimed_page_ = nullptr;
  Column<float> claimed_;
  std::optional<QoeBound> bound_;
  std::array<Verdict, 32> verdicts_{};  // The filter and the explanation ask again for the best nodes.
};

}  // namespace berth

#include "models/qoe/forecast.h"

#include "models/demand/measured_load.h"

namespace berth {
namespace {

constexpr float kQoeRounding = 1e-5F;
constexpr float kOpinionScaleSpan = 4;
// The use that is assumed of CPUs that are claimed but in no sample yet.
constexpr float kUnseenClaimUse = 0.5F;

bool has_curve(const WorkloadClass* declared) { return declared != nullptr && !declared->qoe_curve.empty(); }

}  // namespace

float qoe_at(std::span<const QoePoint> curve, float slowdown) {
  const auto next = std::ranges::upper_bound(curve, slowdown, {}, &QoePoint::slowdown);
  if (next == curve.begin()) return curve.front().qoe;
  if (next == curve.end()) return curve.back().qoe;
  const QoePoint& last = *(next - 1);
  return std::lerp(last.qoe, next->qoe, (slowdown - last.slowdown) / (next->slowdown - last.slowdown));
}

QoeObjective::QoeObjective(const WorkloadClass* declared, const Limits& limits)
    : bound(limits.min_qoe > 0 || declared == nullptr ? limits.min_qoe : declared->min_qoe),
      lower_is_better(declared != nullptr && declared->lower_qoe_is_better) {}

float QoeObjective::shortfall(float qoe) const {
  if (bound <= 0 || !is_better(bound, qoe)) return 0;
  return std::clamp(1 - (lower_is_better ? bound / qoe : qoe / bound) - kQoeRounding, 0.0F, 1.0F);
}

std::string_view describe(QoeSource source) {
  if (source == QoeSource::kCurve) return "curve";
  return source == QoeSource::kModel ? "model" : "average";
}

QoeForecast::Predictors::Predictors(const Fleet& fleet, const Symbol& workload_class, const WorkloadClass* entry)
    : name(&workload_class), declared(entry), model(class_predictions(fleet, workload_class)) {
  if (model != nullptr && model->drifted) model = nullptr;
  const bool lower_is_better = declared != nullptr && declared->lower_qoe_is_better;
  if (model != nullptr) {
    best = lower_is_better ? model->low : model->high;
    worst = lower_is_better ? model->high : model->low;
  }
  float span = std::abs(best - worst);
  if (has_curve(declared)) {
    curve = declared->qoe_curve;
    span = std::abs(curve.front().qoe - curve.back().qoe);
    best = qoe_at(curve, 1);
    if (!lower_is_better) return;
  }
  // Milliseconds or frames would otherwise outweigh every other cost.
  points_per_unit = (lower_is_better ? -1.0F : 1.0F) * (span > 0 ? kOpinionScaleSpan / span : 1);
}

QoeForecast::QoeForecast(const Question& question)
    : question_(&question),
      newcomer_(question.fleet, question.workload.workload_class,
                question.fleet.declared_class(question.workload.workload_class)),
      newcomer_cpus_(cpus_asked(question.workload)),
      slowdown_(question) {
  by_slot_.reserve(question.fleet.census().size());
  for (const auto& entry : question.fleet.census())
    by_slot_.emplace_back(question.fleet, entry.name, entry.declared.get());
}

bool QoeForecast::applies(const Question& question) {
  const Fleet& fleet = question.fleet;
  const auto* predictions = fleet.overlays().find<QoePredictions>();
  return (predictions != nullptr && !predictions->classes.empty()) ||
         has_curve(fleet.declared_class(question.workload.workload_class)) ||
         std::ranges::any_of(fleet.census(), [](const auto& entry) { return has_curve(entry.declared.get()); });
}

const ClassPredictions::Prediction* QoeForecast::prediction(const Predictors& own, const Node& node) const {
  return own.model != nullptr ? own.model->nodes.find(question_->fleet, node.id) : nullptr;
}

// A model cannot be asked about work that no sample shows, so a node full of it counts as the worst that was seen.
float QoeForecast::crowded(const Predictors& own, float qoe, float share) {
  const bool can_worsen = (qoe - own.worst) * own.points_per_unit > 0;
  return can_worsen ? qoe + ((own.worst - qoe) * std::min(kUnseenClaimUse * share, 1.0F)) : qoe;
}

float QoeForecast::with_latest_claims(const Predictors& own, const Node& node,
                                      const ClassPredictions::Prediction& predicted) {
  const NodePage& page = question_->fleet.page_of(node.id);
  if (std::exchange(claimed_page_, &page) != &page) claimed_ = claimed_cpus(page);
  const float unseen = claimed_[node.id % kPageRows] - predicted.covered;
  return unseen > 0 ? crowded(own, predicted.qoe, unseen / predicted.cores) : predicted.qoe;
}

std::optional<QoeEffect> QoeForecast::on_newcomer(const Node& node) {
  const Predictors& own = newcomer_;
  QoeEffect effect{own.name, {own.declared, question_->workload.constraints.limits}, QoeSource::kModel, true, 1,
                   own.best};
  if (const auto* predicted = prediction(own, node)) {
    effect.after = with_latest_claims(own, node, *predicted);
  } else if (!own.curve.empty()) {
    effect.source = QoeSource::kCurve;
    effect.after = qoe_at(own.curve, slowdown_.of_newcomer(node).value);
  } else if (own.model != nullptr && own.model->predicted_nodes > 0) {
    // A guess is no reason to move anything off a silent node.
    if (question_->home == node.id) return std::nullopt;
    effect.source = QoeSource::kAverage;
    effect.after = own.model->mean;
  } else {
    return std::nullopt;
  }
  effect.points_lost = (effect.before - effect.after) * own.points_per_unit;
  return effect;
}

std::optional<QoeEffect> QoeForecast::on_resident(const Node& node, const Occupant& occupant) {
  const Cohort& cohort = occupant.cohort;
  const Predictors& own = by_slot_[cohort.slot];
  const auto* predicted = prediction(own, node);
  if (occupant.is_stopped() || (predicted == nullptr && own.curve.empty())) return std::nullopt;
  QoeEffect effect{own.name, {own.declared, cohort.limits}, QoeSource::kCurve, false, static_cast<float>(cohort.count)};
  if (!own.curve.empty()) {
    const auto slowdown = slowdown_.shift_of(node, occupant);
    effect.before = qoe_at(own.curve, slowdown.before.value);
    effect.after = qoe_at(own.curve, slowdown.after.value);
  }
  if (predicted != nullptr) {
    // The model knows the node as it is, and only the curve knows what this newcomer's class does.
    const float now = with_latest_claims(own, node, *predicted);
    effect.after =
        own.curve.empty() ? crowded(own, now, newcomer_cpus_ / predicted->cores) : now + (effect.after - effect.before);
    effect.before = now;
    effect.source = QoeSource::kModel;
  }
  effect.points_lost = (effect.before - effect.after) * own.points_per_unit;
  return effect;
}

template <typename Visit>
void QoeForecast::for_each_effect(const Node& node, Visit visit) {
  if (const auto effect = on_newcomer(node)) visit(*effect);
  for_each_occupant(node, [&](const Occupant& occupant) {
    if (const auto effect = on_resident(node, occupant)) visit(*effect);
  });
}

std::vector<QoeEffect> QoeForecast::effects(const Node& node) {
  std::vector<QoeEffect> all;
  for_each_effect(node, [&](const QoeEffect& effect) { all.push_back(effect); });
  return all;
}

float QoeForecast::points_below_best(ClassSlot slot, float qoe) const {
  const Predictors& own = by_slot_[slot];
  return own.model == nullptr && own.curve.empty() ? 0 : std::max((own.best - qoe) * own.points_per_unit, 0.0F);
}

// Most residents are so far from their objective that the worst hour's wait would not take them past it.
bool QoeForecast::is_safe(const Node& node, const Occupant& occupant, float most_waiting) {
  const Predictors& own = by_slot_[occupant.cohort.slot];
  const QoeObjective objective(own.declared, occupant.cohort.limits);
  if (objective.bound <= 0) return true;
  if (own.model != nullptr || occupant.tenant == nullptr || own.curve.empty() ||
      !LossCurve{own.curve, own.points_per_unit}.never_falls())
    return false;
  const float slowest =
      slowdown_.shift_of(node, occupant, most_waiting * occupant.tenant->forecast->wait_factor).after.value;
  return objective.shortfall(qoe_at(own.curve, slowest)) == 0;
}

// Flattened, so that the effects stay in registers.
[[gnu::flatten]] float QoeForecast::greatest_shortfall(const Node& node) {
  if (const Verdict& known = verdicts_[node.id % verdicts_.size()]; known.node == &node)
    return known.greatest_shortfall;
  float greatest = 0;
  if (const auto effect = on_newcomer(node)) greatest = effect->shortfall();
  const float most_waiting = slowdown_.most_waiting_on(node);
  for_each_occupant(node, [&](const Occupant& occupant) {
    if (is_safe(node, occupant, most_waiting)) return;
    if (const auto effect = on_resident(node, occupant)) greatest = std::max(greatest, effect->shortfall());
  });
  return greatest;
}

[[gnu::flatten]] float QoeForecast::points_lost(const Node& node) {
  Verdict& known = verdicts_[node.id % verdicts_.size()];
  if (known.node == &node) return known.points_lost;
  Verdict verdict{&node};
  for_each_effect(node, [&](const QoeEffect& effect) {
    verdict.points_lost += effect.count * effect.points_lost;
    verdict.greatest_shortfall = std::max(verdict.greatest_shortfall, effect.shortfall());
  });
  known = verdict;
  return verdict.points_lost;
}

QoeBound* QoeForecast::bound() {
  if (bound_) return &*bound_;
  if (newcomer_.model != nullptr || std::ranges::any_of(by_slot_, &Predictors::model)) return nullptr;
  std::vector<LossCurve> curves;
  curves.reserve(by_slot_.size() + 1);
  for (const Predictors& each : by_slot_) curves.push_back({each.curve, each.points_per_unit});
  curves.push_back({newcomer_.curve, newcomer_.points_per_unit});
  if (!QoeBound::applies(*question_, slowdown_, curves)) return nullptr;
  return &bound_.emplace(*question_, slowdown_, std::move(curves));
}

std::string QoeForecast::explain(const Node& node) {
  const auto effect = on_newcomer(node);
  if (effect && effect->source == QoeSource::kModel)
    return fmt::format("the model predicts a QoE of {:.4g}", effect->after);
  const ClassPredictions* model = class_predictions(question_->fleet, *newcomer_.name);
  if (model == nullptr) return effect ? fmt::format("the curve predicts a QoE of {:.4g}", effect->after) : "";
  const auto why = model->drifted ? "the model has drifted" : "the node has no fresh telemetry for the model";
  if (newcomer_.curve.empty()) return fmt::format("the QoE is unknown, since {} and the class has no curve", why);
  return fmt::format("the curve predicts a QoE of {:.4g}, since {}", effect->after, why);
}

}  // namespace berth

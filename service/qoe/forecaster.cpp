#include "service/qoe/forecaster.h"

#include "base/clock.h"
#include "models/demand/measured_load.h"
#include "models/ml/statistics.h"
#include "service/ts_dtw/documents.h"

namespace berth {
namespace {

constexpr double kProfilePeriodSeconds = 2;
constexpr std::size_t kProfiledWorkloads = 32;
constexpr std::size_t kProfiledRows = 30;
constexpr std::size_t kMostChecksARound = 4 * DriftWatch::kWindow;

// A profile keeps no other metric, or it would grow with every name that was ever reported.
bool is_input(const QoeModel& model, const std::string& metric) {
  return std::ranges::any_of(model.features(), [&](const std::string& feature) {
    return feature == metric || feature == std::string(kOwnMetricPrefix) + metric;
  });
}

}  // namespace

bool QoeForecaster::adopt_models(const Fleet& fleet) {
  const std::string prefix = qoe_model_key("");
  bool changed = std::erase_if(classes_, [&](const auto& entry) {
                   return models_.get(fleet, qoe_model_key(entry.first.text())) != entry.second.model;
                 }) > 0;
  fleet.documents(kModelDocuments).scan_from(prefix, [&](const std::string& key, const auto& /*text*/) {
    if (!key.starts_with(prefix)) return false;
    const Symbol name(key.substr(prefix.size()));
    if (classes_.contains(name)) return true;
    const auto model = models_.get(fleet, key);
    const auto [low, high] = model->range();
    classes_.emplace(name, Modelled{model,
                                    DriftWatch(model->validation_error(), high - low),
                                    {.low = low, .high = high, .validation_error = model->validation_error()}});
    node_revision_ = 0;
    profiled_at_ = -INFINITY;
    return changed = true;
  });
  return changed;
}

// A class keeps its last profile after its workloads have gone. Until any has run, an uploaded solo profile serves.
void QoeForecaster::learn_profiles(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round) {
  if (round.now < profiled_at_ + kProfilePeriodSeconds) return;
  profiled_at_ = round.now;
  std::map<Symbol, std::size_t> sampled;
  std::map<Symbol, std::map<std::string, RunningMean>> means;
  for (const auto& reporter : telemetry.list(SubjectKind::kWorkload)) {
    const Consumer* workload = fleet.consumer(reporter.uuid);
    if (workload == nullptr || !classes_.contains(workload->workload_class)) continue;
    if (++sampled[workload->workload_class] > kProfiledWorkloads) continue;
    const Series own =
        telemetry.series({SubjectKind::kWorkload, reporter.uuid}, round.now - round.expiry_seconds, kProfiledRows);
    for (std::size_t column = 0; column < own.metrics.size(); ++column) {
      RunningMean& mean = means[workload->workload_class][own.metrics[column]];
      for (std::size_t row = 0; row < own.rows(); ++row) mean.add_unless_nan(own.at(row, column));
    }
  }
  for (const auto& [name, metrics] : means) {
    for (const auto& [metric, mean] : metrics) {
      if (mean.weight == 0 || !is_input(*classes_.at(name).model, metric)) continue;
      const bool is_new = classes_.at(name).profile.insert_or_assign(metric, mean.as_float()).second;
      if (is_new) node_revision_ = 0;
    }
  }
  for (auto& [name, modelled] : classes_) {
    const std::string* solo = fleet.document(kProfileDocuments, name.text());
    if (solo == nullptr) continue;
    for (const auto& [metric, curve] : read_sketch(Json::parse(*solo))) {
      if (modelled.profile.emplace(metric, static_cast<float>(mean_of(curve))).second) node_revision_ = 0;
    }
  }
  std::erase_if(checked_until_, [&](const auto& entry) { return entry.second < round.now - round.expiry_seconds; });
}

bool QoeForecaster::predict_nodes(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round) {
  for (const auto& reporter : telemetry.list(SubjectKind::kNode, node_revision_)) {
    node_revision_ = std::max(node_revision_, reporter.revision);
    if (queued_.insert(reporter.uuid).second) queue_.push_back(reporter.uuid);
  }
  const bool has_work = !queue_.empty();
  for (const Stopwatch watch; !queue_.empty() && watch.seconds() < round.work_seconds; queue_.pop_front()) {
    queued_.erase(queue_.front());
    const Node* node = fleet.tree_of(queue_.front());
    if (node == nullptr) continue;
    const auto* load = measured_load(fleet).reading(fleet, node->id);
    for (auto& [name, modelled] : classes_) {
      const QoeModel& model = *modelled.model;
      const Series recent =
          telemetry.series({SubjectKind::kNode, queue_.front()}, round.now - round.expiry_seconds, model.window());
      const Series input = model_input(recent, modelled.profile, model.features());
      std::optional<ClassPredictions::Prediction> prediction;
      if (input.rows() > 0) {
        const bool is_same_sample = load != nullptr && load->time == input.times.back();
        const float covered =
            is_same_sample ? load->covered : claimed_cpus(fleet.page_of(node->id), node->id % kPageRows);
        prediction = {input.times.back(), model.predict(input), covered, physical_cores(*node)};
      }
      modelled.predictions.nodes.set(*node, prediction);
    }
  }
  return has_work;
}

bool QoeForecaster::check_reports(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round) {
  std::map<Symbol, std::size_t> checks;
  for (const auto& reporter : telemetry.list(SubjectKind::kQoe, report_revision_)) {
    report_revision_ = std::max(report_revision_, reporter.revision);
    const Consumer* workload = fleet.consumer(reporter.uuid);
    const auto found =
        workload != nullptr && !workload->move ? classes_.find(workload->workload_class) : classes_.end();
    if (found == classes_.end()) continue;
    const double checked = std::exchange(checked_until_[reporter.uuid], reporter.newest);
    if (checks[found->first] >= kMostChecksARound) continue;
    Modelled& modelled = found->second;
    const double fresh = round.now - round.expiry_seconds;
    const double since = std::max({std::nextafter(checked, INFINITY), fresh, static_cast<double>(workload->moved_at)});
    const Series reports = telemetry.series({SubjectKind::kQoe, reporter.uuid}, since, DriftWatch::kWindow);
    const Uuid& home = fleet.node(fleet.residences(*workload).front().node).root().uuid;
    const Series input =
        model_input(telemetry.series({SubjectKind::kNode, home}, fresh), modelled.profile, modelled.model->features());
    for (std::size_t row = 0; row < reports.rows(); ++row) {
      const auto end = std::ranges::upper_bound(input.times, reports.times[row]) - input.times.begin();
      const Series then = input.rows_before(end, modelled.model->window());
      if (then.rows() == 0) continue;
      modelled.drift.observe(modelled.model->predict(then), reports.at(row, 0));
      ++checks[found->first];
    }
  }
  return !checks.empty();
}

std::optional<QoePredictions> QoeForecaster::refresh(const Fleet& fleet, const TelemetryStore& telemetry,
                                                     const Round& round) {
  bool changed = adopt_models(fleet);
  if (classes_.empty()) {
    queue_.clear();
    queued_.clear();
    return changed ? std::optional(QoePredictions()) : std::nullopt;
  }
  // The ledger was read back: the overlay is gone, and nodes may have other ids.
  if (fleet.overlays().find<QoePredictions>() == nullptr) {
    for (auto& [name, modelled] : classes_) modelled.predictions.nodes = {};
    node_revision_ = 0;
    changed = true;
  }
  learn_profiles(fleet, telemetry, round);
  changed |= predict_nodes(fleet, telemetry, round);
  changed |= check_reports(fleet, telemetry, round);
  const double cutoff = round.now - round.expiry_seconds;
  if (!changed && oldest_ >= cutoff && !classes_.begin()->second.predictions.nodes.is_behind(fleet))
    return std::nullopt;

  QoePredictions all;
  oldest_ = INFINITY;
  for (auto& [name, modelled] : classes_) {
    ClassPredictions& predictions = modelled.predictions;
    predictions.nodes.sweep(fleet, [&](const auto& prediction) { return prediction.time < cutoff; });
    RunningMean qoe;
    predictions.nodes.for_each([&](const auto& prediction) {
      qoe.add(prediction.qoe);
      oldest_ = std::min(oldest_, prediction.time);
    });
    predictions.predicted_nodes = static_cast<std::size_t>(qoe.weight);
    predictions.mean = qoe.as_float();
    predictions.observed_error = modelled.drift.error();
    predictions.observations = modelled.drift.count();
    predictions.drifted = modelled.drift.has_drifted();
    all.classes.emplace(name, predictions);
  }
  return all;
}

}  // namespace berth

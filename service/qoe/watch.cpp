#include "service/qoe/watch.h"

#include "core/text.h"
#include "service/clock.h"
#include "service/planner/rebalancer.h"

namespace berth {
namespace {

// Working as long as it rests, it takes half a core at most.
constexpr std::chrono::milliseconds kForecastPause{100};
constexpr double kForecastWorkSeconds = 0.1;
// A class's series outlive its model, so their number needs a bound of its own.
constexpr std::size_t kMostMeteredClasses = 1024;

}  // namespace

QoeWatch::QoeWatch(const Workshop& workshop)
    : workshop_(workshop),
      in_breach_(workshop.metrics->gauge("qoe_breaches", "Workloads that miss their QoE objective.")),
      forecasts_("predicting QoE", kForecastPause, [this] { forecast(); }),
      rescues_("the rescheduler", std::chrono::milliseconds(500), [this] { reschedule(); }) {}

void QoeWatch::forecast() {
  if (!workshop_.writer->is_healthy()) return;
  const double expiry = workshop_.config()->telemetry.expiry_seconds;
  const Snapshot fleet = workshop_.writer->snapshot();
  const auto outlook =
      forecaster_.refresh(*fleet, *workshop_.telemetry, {precise_unix_time(), expiry, kForecastWorkSeconds});
  if (!outlook) return;
  workshop_.writer->run_derivation([&](Transaction& transaction) { transaction.overlay(*outlook); });
  publish_metrics(*outlook);
}

void QoeWatch::publish_metrics(const QoeOutlook& outlook) {
  const auto publish = [&](const Symbol& name, const ClassOutlook& model) {
    if (metered_.size() < kMostMeteredClasses) metered_.insert(name);
    if (!metered_.contains(name)) return;
    const Metrics::Labels labels{{"class", std::string(name.text())}};
    workshop_.metrics->gauge("qoe_model_error", "RMSE of a model on the latest reports.", labels)
        .set(model.observed_error);
    workshop_.metrics->gauge("qoe_model_drifted", "1 while a model is set aside.", labels).set(model.drifted ? 1 : 0);
  };
  std::erase_if(drifted_, [&](const auto& entry) {
    if (outlook.classes.contains(entry.first)) return false;
    publish(entry.first, {});
    return true;
  });
  for (const auto& [name, model] : outlook.classes) {
    publish(name, model);
    if (std::exchange(drifted_[name], model.drifted) == model.drifted) continue;
    log(LogLevel::kWarning, "the QoE model of {} {}: its error is {:.3g}, and was {:.3g} in validation",
        quote(name.text()), model.drifted ? "has drifted, and is set aside" : "serves again", model.observed_error,
        model.validation_error);
  }
}

void QoeWatch::reschedule() {
  const auto config = workshop_.config();
  auto overdue =
      breaches_.update(*workshop_.writer->snapshot(), *workshop_.telemetry, config->chain().indexes,
                       {precise_unix_time(), config->telemetry.expiry_seconds, config->rescheduler.patience_seconds});
  in_breach_.set(static_cast<double>(breaches_.in_breach()));
  workshop_.rebalancer->set_sufferers(config->rescheduler.enabled ? std::move(overdue) : std::vector<Sufferer>());
}

}  // namespace berth

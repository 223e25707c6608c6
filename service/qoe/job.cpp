#include "service/qoe/job.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "service/qoe/config.h"
#include "service/scheduler/chain.h"
#include "service/telemetry/config.h"

namespace berth {
namespace {

// Working as long as it rests, it takes half a core at most.
constexpr std::chrono::milliseconds kForecastPause{100};
constexpr double kForecastWorkSeconds = 0.1;
// A class's series outlive its model, so their number needs a bound of its own.
constexpr std::size_t kMostMeteredClasses = 1024;

}  // namespace

QoeJob::QoeJob(const JobContext& context)
    : context_(context),
      in_breach_(context.metrics->gauge("qoe_breaches", "Workloads that miss their QoE objective.")),
      forecasts_(context.ticker("QoE forecast", kForecastPause, Runs::kEverywhere, [this] { forecast(); })),
      rescues_("QoE breaches", std::chrono::milliseconds(500), [this] { reschedule(); }) {}

void QoeJob::forecast() {
  const double expiry = context_.config()->of<TelemetryConfig>().expiry_seconds;
  const Snapshot fleet = context_.writer->snapshot();
  const auto predictions =
      forecaster_.refresh(*fleet, *context_.telemetry, {precise_unix_time(), expiry, kForecastWorkSeconds});
  if (!predictions) return;
  context_.writer->run_derivation([&](Transaction& transaction) { transaction.overlay(*predictions); });
  publish_metrics(*predictions);
}

void QoeJob::publish_metrics(const QoePredictions& predictions) {
  const auto publish = [&](const Symbol& name, const ClassPredictions& model) {
    if (metered_.size() < kMostMeteredClasses) metered_.insert(name);
    if (!metered_.contains(name)) return;
    const Metrics::Labels labels{{"class", std::string(name.text())}};
    context_.metrics->gauge("qoe_model_error", "RMSE of a model on the latest reports.", labels)
        .set(model.observed_error);
    context_.metrics->gauge("qoe_model_drifted", "1 while a model is set aside.", labels).set(model.drifted ? 1 : 0);
  };
  std::erase_if(drifted_, [&](const auto& entry) {
    if (predictions.classes.contains(entry.first)) return false;
    publish(entry.first, {});
    return true;
  });
  for (const auto& [name, model] : predictions.classes) {
    publish(name, model);
    if (std::exchange(drifted_[name], model.drifted) == model.drifted) continue;
    log(LogLevel::kWarning, "the QoE model of {} {}: its error is {:.3g}, and was {:.3g} in validation",
        quote(name.text()), model.drifted ? "has drifted, and is set aside" : "serves again", model.observed_error,
        model.validation_error);
  }
}

void QoeJob::reschedule() {
  const auto config = context_.config();
  auto overdue =
      breaches_.update(*context_.writer->snapshot(), *context_.telemetry, config->of<Chains>().named().indexes,
                       {precise_unix_time(), config->of<TelemetryConfig>().expiry_seconds,
                        config->of<ReschedulerConfig>().patience_seconds});
  in_breach_.set(static_cast<double>(breaches_.in_breach()));
  rebalancer_->set_sufferers(config->of<ReschedulerConfig>().enabled ? std::move(overdue) : std::vector<Sufferer>());
}

const JobRegistration<QoeJob> kQoeJobRegistration;

}  // namespace berth

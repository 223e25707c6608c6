#include "service/slowdown/feedback.h"

#include "base/clock.h"
#include "core/metric_names.h"
#include "models/slowdown/model.h"
#include "service/scheduler/chain.h"
#include "service/telemetry/config.h"

namespace berth {
namespace {

constexpr double kReportsInError = 100;
constexpr std::size_t kMostReportsOfAWorkload = 32;  // In one batch of samples.

}  // namespace

Feedback::Feedback(const JobContext& context)
    : context_(context), error_gauge_(slowdown_error_gauge(*context.metrics, "reports")) {}

std::optional<Sample> Feedback::implied_wait(const Uuid& workload, float excess) const {
  const Subject subject{SubjectKind::kWorkload, workload};
  const double now = precise_unix_time();
  const Series last =
      context_.telemetry->series(subject, now - context_.config()->of<TelemetryConfig>().expiry_seconds, 1)
          .select(std::array{kCpuMetric, kCpuWaitMetric});
  if (last.rows() == 0 || std::isnan(last.at(0, 0)) || !std::isnan(last.at(0, 1))) return std::nullopt;
  const float cpu = last.at(0, 0);
  return Sample{subject, now, {{Symbol(kCpuWaitMetric), std::clamp(cpu * excess, 0.0F, 100 - cpu)}}};
}

std::size_t Feedback::take(const Fleet& fleet, std::span<const SlowdownReport> reports,
                           std::vector<TypedObservation> observations) {
  const auto config = context_.config();
  SlowdownModel model(fleet, config->of<Chains>().named().indexes);
  const std::size_t given = observations.size();
  std::vector<Sample> waits;
  std::vector<float> errors;
  for (const auto& [workload, slowdown] : reports) {
    const Residence home = fleet.residences(*workload).front();
    const Slowdown predicted = model.of_resident(fleet.node(home.node), occupant_of(fleet, *workload, home));
    if (predicted.source != SlowdownSource::kUnknown) errors.push_back(std::abs(predicted.value - slowdown) / slowdown);
    const float without_wait = std::max(slowdown - predicted.shortage, std::min(slowdown, 1.0F));
    if (auto seen = observe_slowdown(fleet, *workload, without_wait)) {
      observations.push_back(std::move(*seen));
    } else if (auto wait = implied_wait(workload->uuid, slowdown - (predicted.value - predicted.waiting))) {
      waits.push_back(std::move(*wait));
    }
  }
  const std::size_t useful = observations.size() - given + waits.size();
  learning_->take(fleet, std::move(observations));
  demand_->take(fleet, waits);
  const std::scoped_lock lock(mutex_);
  for (const float error : errors) {
    reports_ = std::min(reports_ + 1, kReportsInError);
    error_ += (error - error_) / reports_;
  }
  if (!errors.empty()) error_gauge_.set(error_);
  return useful;
}

void Feedback::when_settled(Writer::Done done) {
  // The tracker is the first of the two to be destroyed, so it is the first to be asked.
  demand_->when_settled([learning = learning_, done = std::move(done)](const std::exception_ptr& error) {
    error ? done(error) : learning->when_settled(done);
  });
}

std::vector<SlowdownReport> Feedback::reports_in(const Fleet& fleet, std::span<const Sample> samples) const {
  std::vector<SlowdownReport> reports;
  std::map<Uuid, std::size_t> counts;
  const double fresh_since = precise_unix_time() - context_.config()->of<TelemetryConfig>().expiry_seconds;
  for (auto sample = samples.rbegin(); sample != samples.rend(); ++sample) {
    if (sample->subject.kind != SubjectKind::kQoe || sample->time < fresh_since) continue;
    const Consumer* workload = fleet.consumer(sample->subject.uuid);
    // The ledger's clock has whole seconds, so the second of a move is left out.
    if (workload == nullptr || sample->time < static_cast<double>(workload->moved_at + 1)) continue;
    const auto slowdown = slowdown_at_qoe(fleet, *workload, sample->metrics.front().second);
    if (!slowdown || context_.telemetry->series(sample->subject, sample->time, 1).rows() > 0) continue;
    if (++counts[workload->uuid] <= kMostReportsOfAWorkload) reports.push_back({workload, *slowdown});
  }
  std::ranges::reverse(reports);
  return reports;
}

const JobRegistration<Feedback> kFeedbackRegistration;

}  // namespace berth

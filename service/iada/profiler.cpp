#include "service/iada/profiler.h"

#include "base/clock.h"
#include "base/text.h"
#include "models/iada/change_points.h"
#include "service/telemetry/config.h"
#include "service/telemetry/store.h"

namespace berth {
namespace {

constexpr std::size_t kLeastSamples = 3;
// After a round it rests this many times as long, so that a large fleet is followed more slowly, not more dearly.
constexpr int kRestPerWork = 3;

const Levels* declared_levels(const Fleet& fleet, const Consumer& consumer) {
  return levels_in_force(std::nullopt, fleet.declared_class(consumer.workload_class));
}

// IADA's metrics, with the CPU time that the workload wants: one that is starved of cores is no light one.
Series iada_metrics_of(const Series& samples) {
  Series series = samples.select(kIadaMetrics);
  const auto wait = samples.find(kCpuWaitMetric);
  const std::size_t cpu = *series.find(kCpuMetric);
  for (std::size_t row = 0; wait && row < series.rows(); ++row) {
    float& wanted = series.values[(row * kIadaMetrics.size()) + cpu];
    if (const float waited = samples.at(row, *wait); waited > 0 && waited <= 100)
      wanted = std::min(wanted + waited, 100.0F);
  }
  return series;
}

}  // namespace

IadaProfiler::IadaProfiler(const JobContext& context)
    : context_(context),
      change_points_(context.metrics->counter("change_points_total", "Changes found in workloads' behaviour.")),
      relabellings_(context.metrics->counter("relabellings_total", "Changes to workloads' measured levels.")),
      ticker_(context.ticker("IADA", std::chrono::milliseconds(100), Runs::kOnTheLeader, [this] { tick(); })) {}

WorkloadProfile IadaProfiler::profile(const Fleet& fleet, const Consumer& consumer) {
  const auto classifier = models_.get(fleet, iada::kClassifierKind);
  const Series series = iada_metrics_of(context_.telemetry->series({SubjectKind::kWorkload, consumer.uuid}));
  WorkloadProfile result{series.times, iada::profile(series, classifier.get()), {}, {}, classifier != nullptr};
  const Series window = series.rows_before(series.rows(), iada::kWindow);
  result.measured = iada::present_state(window, classifier.get(), consumer.measured_levels).levels;
  const bool only_remembered = result.measured == iada::Measured() && consumer.measured_levels;
  result.levels = iada::with_declared(result.measured,
                                      only_remembered ? &*consumer.measured_levels : declared_levels(fleet, consumer));
  return result;
}

// The window is read afresh each time, so a late or corrected sample needs no special care.
void IadaProfiler::examine(const Fleet& fleet, const Consumer& consumer, const TelemetryConfig& config,
                           Findings& findings) {
  const Series window = iada_metrics_of(context_.telemetry->series(
      {SubjectKind::kWorkload, consumer.uuid}, precise_unix_time() - config.expiry_seconds, iada::kWindow));
  if (window.rows() < kLeastSamples) return;
  const iada::Present present = iada::present_state(window, classifier_.get(), consumer.measured_levels);
  if (present.levels == iada::Measured()) return;

  std::optional<Levels> levels;
  if (config.relabel) levels = iada::or_absent(iada::with_declared(present.levels, declared_levels(fleet, consumer)));
  if (levels != consumer.measured_levels) {
    findings.relabelled.emplace_back(consumer.uuid, levels);
    if (findings.cause.empty()) findings.cause = "new levels of " + quote(consumer.display_name());
  }
  // Further samples may shift a change point by a row or two. It is still the same one.
  const auto reported = reported_until_.find(consumer.uuid);
  if (present.changed_at && (reported == reported_until_.end() || *present.changed_at > reported->second)) {
    const auto first = std::ranges::lower_bound(window.times, *present.changed_at);
    findings.changed.emplace_back(consumer.uuid, first[iada::kShortestInterval - 1]);
    findings.cause = "change point of " + quote(consumer.display_name());
  }
}

void IadaProfiler::act(const Findings& findings) {
  if (!findings.relabelled.empty()) {
    context_.writer->run_long(findings.relabelled.size(), [&](Transaction& transaction) {
      for (const auto& [uuid, levels] : findings.relabelled) {
        const Consumer* current = transaction.fleet().consumer(uuid);
        if (current == nullptr) continue;
        Consumer consumer = *current;
        consumer.measured_levels = levels;
        transaction.amend_consumer(std::move(consumer));
      }
    });
  }
  for (const auto& [uuid, time] : findings.changed) reported_until_[uuid] = time;
  relabellings_.add(static_cast<double>(findings.relabelled.size()));
  change_points_.add(static_cast<double>(findings.changed.size()));
  if (!findings.cause.empty()) rebalancer_->trigger(findings.cause);
}

void IadaProfiler::tick() {
  const auto began = std::chrono::steady_clock::now();
  if (began < rests_until_) return;
  const TelemetryConfig config = context_.config()->of<TelemetryConfig>();
  auto classifier = models_.get(*context_.writer->snapshot(), iada::kClassifierKind);
  if (classifier != classifier_ || config.relabel != relabels_) revision_ = 0;
  classifier_ = std::move(classifier);
  relabels_ = config.relabel;

  const auto changed = context_.telemetry->list(SubjectKind::kWorkload, revision_);
  if (changed.empty()) return;
  // Taken after the list, so that it knows every workload that is listed.
  const Snapshot fleet = context_.writer->snapshot();
  Findings findings;
  for (const auto& series : changed) {
    if (const Consumer* consumer = fleet->consumer(series.uuid)) examine(*fleet, *consumer, config, findings);
  }
  const double cutoff = precise_unix_time() - config.expiry_seconds;
  std::erase_if(reported_until_, [cutoff](const auto& entry) { return entry.second < cutoff; });
  const auto ended = std::chrono::steady_clock::now();
  rests_until_ = ended + (kRestPerWork * (ended - began));
  act(findings);
  // Only now, so that the round is repeated if the write failed.
  revision_ = std::ranges::max(changed, {}, &TelemetryStore::Summary::revision).revision;
}

const JobRegistration<IadaProfiler> kIadaProfilerRegistration;

}  // namespace berth

#include "service/demand/intake.h"

#include <future>

#include "base/clock.h"
#include "core/metric_names.h"
#include "service/demand/hardware.h"
#include "service/telemetry/config.h"
#include "service/telemetry/wire.h"

namespace berth {
namespace {

// How long a claim may wait for its workload to start, on a node whose agent reports each workload.
constexpr double kLongestBootSeconds = 120;

float cpus_held_on(const Node& node, const Consumer& consumer) {
  Workload part;
  std::vector<Allocation> held;
  std::ranges::copy_if(consumer.allocations, std::back_inserter(held),
                       [&](const Allocation& allocation) { return node.provider(allocation.provider) != nullptr; });
  part.resources = sum_by_resource(held);
  return cpus_asked(part);
}

// One dated in the future counts as now, or it would outrank every true one until its time came.
MeasuredLoad::Reading reading_of(const Sample& sample, double now) {
  MeasuredLoad::Reading reading{sample.subject.uuid, std::min(sample.time, now)};
  reading.is_misdated = sample.time > now + kClockSlackSeconds;
  for (const auto& [name, value] : sample.metrics) {
    if (name.text() == kCpuMetric) reading.cpu = value / 100;
    if (std::ranges::count(kPressureMetrics, name.text()) > 0)
      reading.pressure = std::fmax(reading.pressure, value / 100);
  }
  return reading;
}

}  // namespace

TelemetryIntake::TelemetryIntake(const JobContext& context)
    : context_(context),
      taken_(context.metrics->counter("telemetry_samples_total", "Samples taken in.")),
      dropped_(context.metrics->counter("telemetry_dropped_total", "Samples for which there was no memory.")),
      series_(context.metrics->gauge("telemetry_series", "Nodes and workloads that have samples.")),
      bytes_(context.metrics->gauge("telemetry_bytes", "Memory that samples take.")),
      ticker_("telemetry", std::chrono::milliseconds(250), [this] { expire(); }) {}

// The writer may still hold jobs that refer to this.
TelemetryIntake::~TelemetryIntake() {
  std::promise<void> drained;
  when_in_force([&](const std::exception_ptr& /*error*/) { drained.set_value(); });
  drained.get_future().wait();
}

float TelemetryIntake::covered_cpus(const Fleet& fleet, const Node& node, double time) const {
  float later = 0;
  float booting = 0;
  bool reports_workloads = false;
  node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    const auto claimed_at = static_cast<double>(consumer->updated_at);
    if (context_.telemetry->has({SubjectKind::kWorkload, uuid}) && !consumer->move) {
      reports_workloads = true;
      if (static_cast<double>(consumer->moved_at) <= time) return;
    }
    if (claimed_at > time - kLongestBootSeconds) (claimed_at > time ? later : booting) += cpus_held_on(node, *consumer);
  });
  return claimed_cpus(fleet.page_of(node.id), node.id % kPageRows) - later - (reports_workloads ? booting : 0);
}

void TelemetryIntake::take_history(const Fleet& fleet, std::span<const Sample> samples) {
  demand_->take(fleet, samples);
  learn_hardware(*context_.writer, fleet, samples);
}

std::size_t TelemetryIntake::take(const Fleet& fleet, std::span<const Sample> samples) {
  take_history(fleet, samples);
  if (context_.replicas->are_possible()) context_.replicas->send(kSamplesTopic, encode_samples(samples));
  return keep(fleet, samples);
}

void TelemetryIntake::take_from_replica(std::string_view encoded) {
  keep(*context_.writer->snapshot(), decode_samples(encoded));
  when_in_force([](const std::exception_ptr& /*error*/) {});
}

std::size_t TelemetryIntake::keep(const Fleet& fleet, std::span<const Sample> samples) {
  const auto config = context_.config();
  const double now = precise_unix_time();
  const std::size_t dropped = context_.telemetry->add(samples, config->of<TelemetryConfig>(), now);
  taken_.add(static_cast<double>(samples.size() - dropped));
  dropped_.add(static_cast<double>(dropped));

  std::map<Uuid, MeasuredLoad::Reading> newest;
  const auto keep_newer = [](auto& readings, const MeasuredLoad::Reading& reading) {
    auto& kept = readings[reading.node];
    if (reading.replaces(kept)) kept = reading;
  };
  for (const Sample& sample : samples) {
    if (sample.subject.kind != SubjectKind::kNode || sample.time < now - config->of<TelemetryConfig>().expiry_seconds)
      continue;
    if (const auto reading = reading_of(sample, now); !std::isnan(reading.cpu)) keep_newer(newest, reading);
  }
  for (auto& [uuid, reading] : newest) {
    const Node* node = fleet.tree_of(uuid);
    if (node == nullptr) continue;
    reading.covered = covered_cpus(fleet, *node, reading.time);
    reading.cores = physical_cores(*node);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [uuid, reading] : newest) keep_newer(unpublished_, reading);
  return dropped;
}

// Requests that arrive together share one new overlay: the first job takes the readings of all.
void TelemetryIntake::publish(Transaction& transaction) {
  std::vector<MeasuredLoad::Reading> readings;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [uuid, reading] : unpublished_) readings.push_back(reading);
    unpublished_.clear();
  }
  if (readings.empty()) return;
  MeasuredLoad measured = measured_load(transaction.fleet());
  measured.record(transaction.fleet(), readings);
  transaction.overlay(std::move(measured));
}

void TelemetryIntake::when_in_force(Writer::Done done) {
  context_.writer->submit_derivation([this](Transaction& transaction) { publish(transaction); }, std::move(done));
}

void TelemetryIntake::expire() {
  const double cutoff = std::min(precise_unix_time(), static_cast<double>(settled_unix_time() + 1)) -
                        context_.config()->of<TelemetryConfig>().expiry_seconds;
  context_.telemetry->expire(cutoff);
  const auto usage = context_.telemetry->usage();
  series_.set(static_cast<double>(usage.series));
  bytes_.set(static_cast<double>(usage.bytes));
  const Snapshot fleet = context_.writer->snapshot();
  if (!context_.writer->is_healthy() || !measured_load(*fleet).needs_sweep(*fleet, cutoff)) return;
  context_.writer->run_derivation([cutoff](Transaction& transaction) {
    MeasuredLoad measured = measured_load(transaction.fleet());
    measured.sweep(transaction.fleet(), cutoff);
    transaction.overlay(std::move(measured));
  });
}

const JobRegistration<TelemetryIntake> kTelemetryIntakeRegistration;

}  // namespace berth

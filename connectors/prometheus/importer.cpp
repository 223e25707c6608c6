#include "connectors/prometheus/importer.h"

#include <future>

#include "base/log.h"

namespace berth::prom {
namespace {

constexpr Timestamp kDaySeconds = 24 * kHourSeconds;
// For the scrapes before a step to have arrived.
constexpr Timestamp kSettlingSeconds = 30;
constexpr Timestamp kProbeStepSeconds = 6 * kHourSeconds;

Timestamp start_of_hour(Timestamp time) { return time - (time % kHourSeconds); }

Timestamp latest_step() { return (unix_time() - kSettlingSeconds) / kStepSeconds * kStepSeconds; }

// A workload's samples are read beside its node's, which tell whether it had to wait.
SubjectIds with_their_nodes(const Fleet& fleet, const SubjectIds& subjects) {
  SubjectIds all = subjects;
  for (const Uuid& uuid : subjects) {
    const Consumer* consumer = fleet.consumer(uuid);
    if (consumer != nullptr) all.insert(fleet.node(fleet.residences(*consumer).front().node).root().uuid);
  }
  return all;
}

}  // namespace

Importer::Importer(const JobContext& context, TelemetryIntake& intake, DemandTracker& demand,
                   const PrometheusConfig& config, std::stop_token stop)
    : context_(context),
      intake_(&intake),
      demand_(&demand),
      config_(&config),
      reader_(config, *context.metrics, std::move(stop)),
      samples_(context.metrics->counter("prometheus_samples_total", "Samples read from Prometheus.")),
      newest_(context.metrics->gauge("prometheus_newest_timestamp_seconds", "The last step read, in Unix time.")),
      history_left_(context.metrics->gauge("prometheus_history_left_seconds", "History that is still to be read.")) {
  const Snapshot fleet = context.writer->snapshot();
  progress_ = load_progress(*fleet, config);
  if (progress_.is_in_pass()) members_ = members_of_pass(*fleet, progress_.pass);
  show_progress();
}

void Importer::show_progress() const {
  newest_.set(static_cast<double>(progress_.newest));
  history_left_.set(static_cast<double>(progress_.pass_until - progress_.pass_from));
}

std::size_t Importer::read_window(const Fleet& fleet, const TimeRange& range,
                                  const WindowReader::SubjectTest& is_wanted, const Progress& reached) {
  const bool is_newest = range.last >= latest_step();
  // Samples from before the reach of the raw series are of use to profiles alone.
  const auto reach = static_cast<Timestamp>(context_.config()->of<TelemetryConfig>().samples) * kStepSeconds;
  const bool is_recent = range.last + reach >= latest_step();
  std::size_t count = 0;
  reader_.read(fleet, range, is_newest, is_wanted, [&](std::span<const Sample> samples) {
    is_recent ? void(intake_->take(fleet, samples)) : intake_->take_history(fleet, samples);
    const auto taken = std::make_shared<std::promise<std::exception_ptr>>();
    demand_->when_settled([taken](const std::exception_ptr& error) { taken->set_value(error); });
    intake_->when_in_force([](const std::exception_ptr& /*error*/) {});
    if (const std::exception_ptr error = taken->get_future().get()) std::rethrow_exception(error);
    samples_.add(static_cast<double>(samples.size()));
    count += samples.size();
  });
  context_.writer->run([&](Transaction& transaction) { store_progress(transaction, reached); });
  progress_ = reached;
  show_progress();
  return count;
}

bool Importer::read_new() {
  const Timestamp latest = latest_step();
  if (has_read_new_ && progress_.newest >= latest) return false;
  // After a restart or an outage, what was read last may not have been kept, or not have been complete.
  const bool overlaps = !has_read_new_ || latest - progress_.newest > kStepSeconds;
  const Timestamp resumed = progress_.newest == 0 ? latest : std::min(progress_.newest, latest);
  const Timestamp earliest = latest - (config_->history_days * kDaySeconds) - kHourSeconds;
  const Timestamp from = std::max(overlaps ? resumed - kHourSeconds : resumed, earliest);

  const Snapshot fleet = context_.writer->snapshot();
  // The window's length counts from what is new, so that the overlap cannot hold it back.
  const Timestamp end = start_of_hour(std::max(resumed, earliest) + kStepSeconds) + reader_.window_seconds(*fleet);
  const TimeRange range{start_of_hour(from), std::min(end - kStepSeconds, latest)};
  Progress reached = progress_;
  reached.newest = range.last;
  read_window(*fleet, range, {}, reached);
  has_read_new_ = true;
  return true;
}

// Most newcomers were born a moment ago. A look at every sixth hour finds that out at a small part of a pass's cost.
Timestamp Importer::start_of_history(const Fleet& fleet, const SubjectIds& subjects, Timestamp from) {
  const Timestamp present = start_of_hour(latest_step());
  Timestamp seen = present;
  for (Timestamp first = from; first < seen;) {
    const Timestamp points = reader_.window_seconds(fleet) / kStepSeconds;
    const TimeRange range{first, std::min(first + ((points - 1) * kProbeStepSeconds), present), kProbeStepSeconds};
    const auto is_wanted = [&](const Uuid& uuid) { return subjects.contains(uuid); };
    reader_.read(fleet, range, false, is_wanted, [&](std::span<const Sample> samples) {
      for (const Sample& sample : samples) seen = std::min(seen, static_cast<Timestamp>(sample.time));
    });
    first = range.last + kProbeStepSeconds;
  }
  return std::max(seen - kProbeStepSeconds, from);
}

// A fleet that is being uploaded is served at once, and the churn of a busy cloud after a pause.
void Importer::take_on_newcomers(const Fleet& fleet) {
  const std::size_t size = fleet.node_count() + fleet.consumers().size();
  const bool has_grown = size > largest_ledger_ + (largest_ledger_ / 10);
  if (!has_grown && (progress_.is_in_pass() || since_look_.seconds() < config_->newcomer_pause_seconds)) return;
  if (SubjectIds members = find_newcomers(fleet); !members.empty()) {
    if (progress_.is_in_pass()) members.insert(members_.begin(), members_.end());
    const Timestamp present = start_of_hour(latest_step());
    const Timestamp from = present - (config_->history_days * kDaySeconds);
    const bool is_upload = has_grown && 2 * members.size() >= size;
    Progress begun = progress_;
    ++begun.pass;
    begun.pass_from = is_upload ? from : start_of_history(fleet, members, from);
    begun.pass_until = present + kHourSeconds;
    context_.writer->run([&](Transaction& transaction) {
      store_progress(transaction, begun);
      enrol_in_pass(transaction, members, begun.pass);
    });
    progress_ = begun;
    members_ = std::move(members);
    show_progress();
  }
  largest_ledger_ = std::max(largest_ledger_, size);
  since_look_ = {};
}

bool Importer::read_history() {
  // New samples go first: they also tell how many series there are, and void the passes of another source.
  if (config_->history_days == 0 || !has_read_new_) return false;
  const Snapshot fleet = context_.writer->snapshot();
  take_on_newcomers(*fleet);
  if (!progress_.is_in_pass()) return false;

  Progress reached = progress_;
  reached.pass_until = std::max(progress_.pass_until - reader_.window_seconds(*fleet), progress_.pass_from);
  const Timestamp last = std::min(progress_.pass_until - kStepSeconds, std::max(latest_step(), reached.pass_until));
  // A window that fails again and again must not keep plans away for good.
  if (std::exchange(last_tried_, reached.pass_until) != reached.pass_until)
    demand_->expect_more_history(2 * members_.size() >= fleet->node_count() + fleet->consumers().size());
  const SubjectIds wanted = with_their_nodes(*fleet, members_);
  samples_in_pass_ +=
      read_window(*fleet, {reached.pass_until, last}, [&](const Uuid& uuid) { return wanted.contains(uuid); }, reached);
  if (!progress_.is_in_pass()) {
    demand_->expect_more_history(false);
    const std::size_t found = std::exchange(samples_in_pass_, 0);
    log(found > 0 ? LogLevel::kInfo : LogLevel::kWarning,
        "read Prometheus's history for {} nodes and workloads, and found {} samples", members_.size(), found);
    members_.clear();
  }
  return true;
}

}  // namespace berth::prom

#include "service/demand/tracker.h"

#include "base/clock.h"
#include "base/text.h"
#include "models/demand/profile_codec.h"
#include "models/demand/typical.h"
#include "models/slowdown/memory_limit.h"
#include "service/demand/itinerary.h"
#include "service/telemetry/config.h"

namespace berth {
namespace {

using demand::hour_at;
using demand::NodeUpdate;

// Live samples are written once they are this many slots old, so a crash loses a quarter of an hour at most.
constexpr std::int64_t kSlotsUnsaved = 2;
// After work it rests this many times as long, so that a large fleet is followed more slowly, not more dearly.
constexpr double kRestPerRound = 5;
constexpr double kRestPerTypical = 50;
constexpr std::size_t kSlotsThatCutRestShort = 500'000;
constexpr std::size_t kSlotsThatHoldSendersUp = 2'000'000;
// The writer gets about this many workloads at a time, so that decisions come in between.
constexpr std::size_t kWorkloadsPerJob = 256;
constexpr std::size_t kForecastsPerTypical = 50;
constexpr int kMostAttempts = 8;
// Operators call a wait of a tenth bad.
constexpr float kOverloadShare = 0.1F;
constexpr std::int64_t kOverloadHours = 2;
constexpr double kOverloadRepeatSeconds = 300;

const Node* node_of(const Fleet& fleet, const Subject& subject) {
  if (subject.kind == SubjectKind::kNode) return fleet.tree_of(subject.uuid);
  const Consumer* workload = fleet.consumer(subject.uuid);
  return workload != nullptr ? &fleet.node(fleet.residences(*workload).front().node) : nullptr;
}

}  // namespace

Metrics::Gauge slowdown_error_gauge(Metrics& metrics, const std::string& against) {
  const auto gauge =
      metrics.gauge("slowdown_error", "Mean relative error of predicted slowdowns.", {{"against", against}});
  gauge.set(NAN);
  return gauge;
}

DemandTracker::DemandTracker(const JobContext& context)
    : context_(context),
      profiles_(context.metrics->gauge("demand_profiles", "Workloads that have a profile of their demand.")),
      wait_error_(slowdown_error_gauge(*context.metrics, "cpu_wait")),
      swept_at_(steady_seconds()) {
  // The forecasts of a very large fleet take longer than a cloud should wait for its placements.
  constexpr std::size_t kMostProfilesAwaited = 200'000;
  const std::size_t profiles = context.writer->snapshot()->documents(demand::kWorkloadProfiles).size();
  if (profiles <= kMostProfilesAwaited) {
    run_round(true);
  } else {
    log(LogLevel::kInfo, "reading {} profiles; until that is done, decisions take no account of demand", profiles);
    when_settled([](const std::exception_ptr& failure) {
      if (!failure) log(LogLevel::kInfo, "the profiles have been read");
    });
  }
  publish_metrics();
  ticker_.emplace("demand", std::chrono::milliseconds(200), [this] { tick(); });
}

DemandTracker::~DemandTracker() {
  ticker_.reset();
  when_settled([](const std::exception_ptr& /*failure*/) {});
  try {
    tick();
  } catch (const std::exception& error) {
    log(LogLevel::kError, "the last samples are lost: {}", error.what());
  }
}

void DemandTracker::take(const Fleet& fleet, std::span<const Sample> samples) { unsaved_.add(fleet, samples); }

void DemandTracker::expect_more_history(bool expects) {
  constexpr double kPatienceSeconds = 120;
  rebalancer_->put_off(expects ? kPatienceSeconds : 0);
}

bool DemandTracker::is_behind() const { return unsaved_.arrived_slots() > kSlotsThatHoldSendersUp; }

void DemandTracker::when_settled(Writer::Done done) {
  {
    const std::scoped_lock lock(mutex_);
    waiters_.push_back(std::move(done));
  }
  if (ticker_) ticker_->wake();
}

demand::Profile DemandTracker::profile(const Fleet& fleet, const Subject& subject) const {
  demand::Profile profile = unsaved_.read(fleet, subject, unreversed_unix_time()).profile;
  const std::string* past =
      profile.hours.values.empty() ? fleet.document(demand::kPastProfiles, subject.uuid.text()) : nullptr;
  return past != nullptr ? demand::decode_profile(*past) : profile;
}

void DemandTracker::tick() {
  std::vector<Writer::Done> waiters;
  {
    const std::scoped_lock lock(mutex_);
    waiters.swap(waiters_);
  }
  const bool rests = steady_seconds() < rests_until_ && unsaved_.arrived_slots() < kSlotsThatCutRestShort;
  // Trying while the store is down would only fill the log.
  if (waiters.empty() && (rests || !context_.writer->is_healthy())) return;
  std::exception_ptr failure;
  try {
    const Stopwatch watch;
    run_round(!waiters.empty());
    rests_until_ = steady_seconds() + (kRestPerRound * watch.seconds());
  } catch (...) {
    failure = std::current_exception();
  }
  for (const auto& done : waiters) done(failure);
  if (failure) std::rethrow_exception(failure);
}

void DemandTracker::run_round(bool settles) {
  const std::vector<Subject> arrived = unsaved_.admit();
  // Both are taken after the samples, so that they know every subject and slot.
  const double now = unreversed_unix_time();
  Snapshot fleet = context_.writer->snapshot();
  mark_due(*fleet, arrived, false);
  mark_due(*fleet, unsaved_.subjects_before(settles ? INT64_MAX : demand::slot_at(now) - kSlotsUnsaved), true);
  mark_changed_elsewhere(*fleet);
  fleet.reset();
  const bool is_new_hour = std::exchange(hour_, hour_at(now)) != hour_at(now);
  for (const auto& [uuid, tracked] : nodes_) {
    if (is_new_hour || tracked.next_stale_at <= now) due_.try_emplace(uuid, false);
  }
  const std::vector<Uuid> updated = update_due_nodes(now);
  if ((is_new_hour || settles) && choose_weighting()) update_due_nodes(now);
  if (settles && !due_.empty()) fail(Fault::kUnavailable, "Other replicas keep writing the same profiles; try again.");
  renew_typical(now, settles);
  report_overload(updated, now, settles);
  const bool sweeps = steady_seconds() >= swept_at_ + context_.config()->of<TelemetryConfig>().expiry_seconds;
  if (sweeps) sweep();
  if (!updated.empty() || sweeps) publish_metrics();
  if (sweeps || settles) count_the_silent();
}

// If the choice changes, every node is due.
bool DemandTracker::choose_weighting() {
  demand::Backtest whole;
  for (const auto& [uuid, tracked] : nodes_) whole += tracked.backtest;
  context_.metrics
      ->gauge("forecast_half_life_seconds", "How soon the past fades in forecasts, as this fleet's history has chosen.")
      .set(3600 * demand::kWeightings[whole.best()].half_life_hours);
  if (std::exchange(weighting_, whole.best()) == whole.best()) return false;
  for (const auto& [uuid, tracked] : nodes_) due_.try_emplace(uuid, false);
  return true;
}

void DemandTracker::mark_due(const Fleet& fleet, std::span<const Subject> subjects, bool saves) {
  for (const Subject& subject : subjects) {
    const Node* node = node_of(fleet, subject);
    if (node != nullptr) {
      due_[node->root().uuid] |= saves;
    } else {
      unsaved_.forget(subject);
    }
  }
}

// By another replica, or because the ledger was read back.
void DemandTracker::mark_changed_elsewhere(const Fleet& fleet) {
  const Fleet::Documents& profiles = fleet.documents(demand::kNodeProfiles);
  if (profiles.is_copy_of(seen_profiles_)) return;
  profiles.for_each([&](const std::string& key, const Cow<std::string>& stored) {
    const Uuid uuid = Uuid::parse(key).value_or(Uuid());
    const auto tracked = nodes_.find(uuid);
    if (tracked == nodes_.end() || tracked->second.stored.get() != stored.get()) due_.try_emplace(uuid, false);
  });
  // A workload may have moved to a node that has no profile.
  if (fleet.typical_demand() == nullptr) {
    fleet.documents(demand::kWorkloadProfiles).for_each([&](const std::string& key, const auto& /*stored*/) {
      const Node* node = node_of(fleet, {SubjectKind::kWorkload, Uuid::parse(key).value_or(Uuid())});
      if (node != nullptr) due_.try_emplace(node->root().uuid, false);
    });
  }
  seen_profiles_ = profiles;
}

std::vector<Uuid> DemandTracker::update_due_nodes(double now) {
  std::vector<Uuid> updated;
  const Hourly<float> weights = demand::weights_at(hour_at(now), weighting_);
  const TelemetryConfig config = context_.config()->of<TelemetryConfig>();
  for (int attempt = 0; attempt < kMostAttempts && !due_.empty(); ++attempt) {
    const std::vector<std::pair<Uuid, bool>> due(due_.begin(), due_.end());
    for (auto next = due.begin(); next != due.end();) {
      const Snapshot fleet = context_.writer->snapshot();
      const demand::RoundInputs round{*fleet,
                                      unsaved_,
                                      *context_.telemetry,
                                      now,
                                      precise_unix_time() - config.expiry_seconds,
                                      config.stale_after_seconds,
                                      weights,
                                      typical_is_of_grown_workloads_};
      std::vector<NodeUpdate> updates;
      for (std::size_t workloads = 0; next != due.end() && workloads < kWorkloadsPerJob; ++next) {
        const Node* node = fleet->tree_of(next->first);
        if (node == nullptr || node->root().uuid != next->first) {
          due_.erase(next->first);
          continue;
        }
        updates.push_back(demand::update_node(round, *node, next->second));
        updated.push_back(next->first);
        workloads += node->consumers.size() + 1;
      }
      publish(updates);
    }
  }
  return updated;
}

void DemandTracker::publish(const std::vector<NodeUpdate>& updates) {
  std::vector<const NodeUpdate*> applied;
  const auto job = [&](Transaction& transaction) {
    for (const NodeUpdate& update : updates) {
      if (update.apply(transaction)) applied.push_back(&update);
    }
  };
  const bool writes = std::ranges::any_of(updates, [](const NodeUpdate& update) { return !update.writes.empty(); });
  writes ? context_.writer->run(job) : context_.writer->run_derivation(job);
  for (const NodeUpdate* update : applied) {
    due_.erase(update->node);
    TrackedNode& tracked = nodes_[update->node];
    tracked = {update->stored,        update->evidence,     update->calibration,          update->hours_known,
               update->next_stale_at, update->last_samples, tracked.overload_reported_at, update->backtest,
               update->has_supplies};
    for (const auto& write : update->writes) unsaved_.forget(write.subject);
    for (const auto& write : update->forecasts) {
      young_.erase(write.workload);
      if (write.is_young) young_.insert(write.workload);
    }
    forecasts_since_typical_ += update->forecasts.size() + 1;
  }
}

void DemandTracker::renew_typical(double now, bool settles) {
  Snapshot fleet = context_.writer->snapshot();
  const Hourly<float> weights = demand::weights_at(hour_at(now), weighting_);
  const TypicalDemand* old = fleet->typical_demand();
  const auto has_samples = [](const auto& entry) {
    return entry.second.evidence.has_samples || entry.second.has_supplies;
  };
  if (forecasts_since_typical_ == 0 || (old == nullptr && std::ranges::none_of(nodes_, has_samples))) return;
  const auto smt_gain = static_cast<float>(context_.config()->of<TelemetryConfig>().smt_gain);
  const bool renews_all = old == nullptr || old->weights != weights || old->smt_gain != smt_gain;
  const bool is_wanted_now = settles && forecasts_since_typical_ * kForecastsPerTypical >= fleet->forecasts().size();
  if (!renews_all && !is_wanted_now && steady_seconds() < typical_rests_until_) return;

  const Stopwatch watch;
  demand::Typical typical = demand::typical_demand(*fleet, young_, weights);
  typical.demand.smt_gain = smt_gain;
  context_.writer->run_derivation(
      [&](Transaction& transaction) { transaction.fleet_to_derive().set_typical_demand(Cow(typical.demand)); });
  fleet = context_.writer->snapshot();
  std::vector<Uuid> stale;
  std::size_t workloads = 0;
  const auto renew_stale = [&](Transaction& transaction) {
    for (const Uuid& uuid : stale) {
      const Node* node = transaction.fleet().tree_of(uuid);
      const auto tracked = nodes_.find(uuid);
      if (node == nullptr) continue;
      transaction.fleet_to_derive().renew_demand(node->id,
                                                 tracked != nodes_.end() ? tracked->second.evidence : NodeEvidence());
    }
  };
  fleet->for_each_node([&](const Node& node) {
    if (!renews_all && node.demand && node.demand->own_forecasts == std::ssize(node.demand->tenants)) return;
    stale.push_back(node.root().uuid);
    workloads += node.consumers.size() + 1;
    if (workloads < 4 * kWorkloadsPerJob) return;
    context_.writer->run_derivation(renew_stale);
    stale.clear();
    workloads = 0;
  });
  if (!stale.empty()) context_.writer->run_derivation(renew_stale);
  typical_is_of_grown_workloads_ = typical.is_of_grown_workloads;
  forecasts_since_typical_ = 0;
  typical_rests_until_ = steady_seconds() + (kRestPerTypical * watch.seconds());
}

// The present hour of a forecast is the middle of the last three, so one spike does not show in it.
void DemandTracker::report_overload(std::span<const Uuid> nodes, double now, bool settles) {
  const Snapshot fleet = context_.writer->snapshot();
  for (const Uuid& uuid : nodes) {
    const Node* node = fleet->tree_of(uuid);
    const auto tracked = nodes_.find(uuid);
    if (node == nullptr || !node->demand || tracked == nodes_.end() || tracked->second.hours_known <= kOverloadHours)
      continue;
    if (!settles && now < tracked->second.overload_reported_at + kOverloadRepeatSeconds) continue;
    if (waiting_shares(node->demand->runnable, {}, node->demand->cores)[kPresentHour] < kOverloadShare &&
        !is_past_its_memory(*node))
      continue;
    tracked->second.overload_reported_at = now;
    rebalancer_->trigger(std::string(kOverloadCause) + quote(node->root().name));
  }
}

void DemandTracker::publish_metrics() {
  double error = 0;
  double wanted = 0;
  for (const auto& [uuid, tracked] : nodes_) {
    error += tracked.calibration.error;
    wanted += tracked.calibration.wanted;
  }
  constexpr float kShortShare = 0.95F;
  BySupply<double> short_of{};
  context_.writer->snapshot()->for_each_node([&](const Node& node) {
    for (const Supply supply : kSupplies) {
      const SupplyLoad* load = node.demand ? &node.demand->supplies[supply] : nullptr;
      if (load != nullptr && load->is_known() && load->sums->mean[kPresentHour] >= kShortShare) ++short_of[supply];
    }
  });
  for (const Supply supply : kSupplies) {
    context_.metrics
        ->gauge("nodes_short", "Nodes that have 95% or more of this resource in use.",
                {{"resource", std::string(kSupplyNames[supply])}})
        .set(short_of[supply]);
  }
  wait_error_.set(wanted > 0 ? error / wanted : NAN);
  profiles_.set(static_cast<double>(context_.writer->snapshot()->documents(demand::kWorkloadProfiles).size()));
}

// Where no node or no workload has ever reported, their samples are not expected.
void DemandTracker::count_the_silent() {
  constexpr Timestamp kSilentAfter = 3600;
  struct Count {
    double all = 0;
    double heard = 0;
    bool is_expected = false;
  };
  const Timestamp since = unix_time() - kSilentAfter;
  std::array<Count, 2> counts{};
  context_.writer->snapshot()->for_each_node([&](const Node& node) {
    if (node.root().has_trait(kSharingTrait) || node.is_down()) return;
    ++counts[0].all;
    node.consumers.for_each(
        [&](const Uuid& /*uuid*/, const Cow<Consumer>& each) { counts[1].all += each->constraints().stopped ? 0 : 1; });
    const auto tracked = nodes_.find(node.root().uuid);
    for (std::size_t at = 0; tracked != nodes_.end() && at < tracked->second.last_samples.size(); ++at) {
      Count& count = counts[at == 0 ? 0 : 1];
      count.is_expected |= tracked->second.last_samples[at] > 0;
      count.heard += tracked->second.last_samples[at] >= since ? 1 : 0;
    }
  });
  for (const auto& [count, kind] : {std::pair(counts[0], "node"), std::pair(counts[1], "workload")}) {
    context_.metrics
        ->gauge("silent", "Nodes, and running workloads, that have had no sample for an hour.", {{"kind", kind}})
        .set(count.is_expected ? std::max(count.all - count.heard, 0.0) : 0);
  }
}

// What is absent at two sweeps in a row is gone. One would not do: Nova drops a claim for a moment when it migrates.
void DemandTracker::sweep() {
  swept_at_ = steady_seconds();
  const Snapshot fleet = context_.writer->snapshot();
  std::set<Subject> absent;
  const auto look_for = [&](const Subject& subject) {
    const bool is_node = subject.kind == SubjectKind::kNode;
    if (is_node ? fleet->tree_of(subject.uuid) == nullptr : fleet->consumer(subject.uuid) == nullptr)
      absent.insert(subject);
  };
  for (const SubjectKind kind : {SubjectKind::kNode, SubjectKind::kWorkload}) {
    fleet->documents(demand::document_kind({kind})).for_each([&](const std::string& key, const auto& /*stored*/) {
      look_for({kind, Uuid::parse(key).value_or(Uuid())});
    });
  }
  fleet->forecasts().for_each(
      [&](const Uuid& uuid, const auto& /*forecast*/) { look_for({SubjectKind::kWorkload, uuid}); });
  for (const auto& [uuid, tracked] : nodes_) look_for({SubjectKind::kNode, uuid});
  std::vector<Subject> gone;
  std::ranges::set_intersection(absent, absent_, std::back_inserter(gone));
  absent_ = std::move(absent);
  const bool leads = context_.replicas->is_leader();
  const std::size_t most = context_.config()->of<TelemetryConfig>().departures;
  const auto expired =
      leads ? demand::departures_to_forget(*fleet, settled_unix_time(), most) : std::vector<demand::PastDeparture>();
  if (gone.empty() && expired.empty()) return;

  const auto job = [&](Transaction& transaction) {
    for (const Subject& subject : gone) {
      if (node_of(transaction.fleet(), subject) != nullptr) continue;
      transaction.fleet_to_derive().set_samples_aside(subject.uuid, 0);
      if (subject.kind == SubjectKind::kWorkload) transaction.fleet_to_derive().set_forecast(subject.uuid, {});
      const auto profile = leads ? demand::stored_profile(transaction.fleet(), subject) : Cow<std::string>();
      if (!profile) continue;
      const std::string key = subject.uuid.text();
      transaction.record(DropDocument{std::string(demand::document_kind(subject)), key});
      if (demand::kItineraries.has(transaction.fleet(), key))
        transaction.record(PutDocument{std::string(demand::kPastProfiles), key, profile});
    }
    demand::forget_departures(transaction, expired);
  };
  leads ? context_.writer->run(job) : context_.writer->run_derivation(job);
  for (const Subject& subject : gone)
    subject.kind == SubjectKind::kNode ? nodes_.erase(subject.uuid) : young_.erase(subject.uuid);
}

const JobRegistration<DemandTracker> kDemandTrackerRegistration;

}  // namespace berth

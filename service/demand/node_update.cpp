#include "service/demand/node_update.h"

#include <bitset>

#include "models/demand/need.h"
#include "models/demand/profile_codec.h"
#include "models/demand/supply_history.h"
#include "models/demand/typical.h"

namespace berth::demand {
namespace {

constexpr std::size_t kDeviceSamples = 3;
// A workload whose node has gone on reporting for this long without it no longer runs as its samples say. A night off
// is shorter.
constexpr Timestamp kSilenceThatContradicts = 20 * 3600;

// Unlike `cpu`, these are per cent of the host.
float device_share_of(const RoundInputs& round, const Uuid& workload) {
  const Series recent = round.telemetry.series({SubjectKind::kWorkload, workload}, round.fresh_since, kDeviceSamples);
  float greatest = 0;
  for (const std::string_view metric : {"mbw", "blk", "netp"}) {
    const auto column = recent.find(metric);
    for (std::size_t row = 0; column && row < recent.rows(); ++row)
      greatest = std::fmax(greatest, recent.at(row, *column));
  }
  return greatest / 100;
}

class NodeUpdater {
 public:
  NodeUpdater(const RoundInputs& round, const Node& node)
      : round_(&round),
        node_(&node),
        hour_(hour_at(round.now)),
        cores_(shared_cores(node)),
        update_{node.root().uuid} {}

  NodeUpdate run(bool saves) {
    read_profiles();
    for (std::int64_t age = kHistoryHours; age >= 0; --age) {
      if (!touched_[age]) continue;
      tally_hour(own_, cores_, residents_, hour_ - age);
      tally_supplies(own_, residents_, hour_ - age);
    }
    if ((saves || has_new_profile_) && touched_.any()) write_profiles();
    update_.last_samples.push_back(own_.measured_until());
    for (const ResidentProfile& resident : residents_) {
      if (!resident.is_stopped) update_.last_samples.push_back(resident.profile.measured_until());
    }
    update_.evidence.last_sample = std::ranges::max(update_.last_samples);
    set_old_samples_aside();
    const Unexplained unexplained = unexplained_use(own_, cores_);
    forecast_residents();
    forecast_silent_residents(unexplained);
    forecast_supplies();
    if (auto background = forecast_from(unexplained.of_cores, hour_, round_->weights))
      update_.evidence.background = Cow(*background);
    const TypicalDemand* typical = round_->fleet.typical_demand();
    update_.calibration = calibrate(own_, cores_, typical != nullptr ? typical->like({.vcpus = 1})->mean_use : 0);
    update_.evidence.core_factor = update_.calibration.core_factor;
    update_.evidence.has_samples |= own_.span_in_slots() > 0;
    update_.hours_known = std::ssize(own_.tallies.values);
    return std::move(update_);
  }

 private:
  UnsavedSamples::Reading read(const Subject& subject) {
    auto reading = round_->unsaved.read(round_->fleet, subject, round_->now);
    for (const Slot& slot : reading.unsaved)
      touched_.set(std::clamp<std::int64_t>(hour_ - (slot.index / kSlotsInHour), 0, kHistoryHours));
    has_new_profile_ |= !reading.stored && !reading.unsaved.empty();
    return reading;
  }

  void read_profiles() {
    auto own = read({SubjectKind::kNode, update_.node});
    own_ = std::move(own.profile);
    update_.stored = std::move(own.stored);
    node_->consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      if (round_->fleet.residences(*consumer).front().node != node_->id) return;
      auto reading = read({SubjectKind::kWorkload, uuid});
      const std::int64_t moved_in = consumer->moved_at > 0 ? hour_at(static_cast<double>(consumer->moved_at)) : -1;
      const float cpus = shared_cpus(*node_, *consumer) > 0 ? reading.profile.size.cpus : 0;
      residents_.push_back({std::move(reading.profile), cpus, moved_in, !reading.unsaved.empty(),
                            consumer->constraints().stopped,
                            static_cast<float>(amount_on(*node_, *consumer, kMemoryMb)),
                            amount_on(*node_, *consumer, kDiskGb) == 0 &&
                                std::ranges::count(consumer->allocations, kDiskGb, &Allocation::resource) > 0});
      consumers_.push_back(consumer.get());
      stored_.push_back(std::move(reading.stored));
    });
  }

  // The node's own is always among them, which is how other replicas learn that the node needs a look.
  void write_profiles() {
    const Cow own(encode_profile(own_));
    update_.writes.push_back({{SubjectKind::kNode, update_.node}, std::exchange(update_.stored, own), own});
    for (std::size_t at = 0; at < residents_.size(); ++at) {
      if (!residents_[at].has_changed) continue;
      update_.writes.push_back(
          {{SubjectKind::kWorkload, consumers_[at]->uuid}, stored_[at], Cow(encode_profile(residents_[at].profile))});
    }
  }

  // A profile that is set aside counts as none from here on. What is stored stays, and counts again with a new sample.
  void set_old_samples_aside() {
    const auto judge = [this](const Uuid& subject, Profile& profile, Timestamp contradicted_before) {
      const Timestamp until = profile.measured_until();
      const double stale_at = static_cast<double>(until) + round_->stale_after;
      const bool is_old = until > 0 && (stale_at <= round_->now || until < contradicted_before);
      update_.set_aside.emplace_back(subject, is_old ? until : 0);
      if (is_old) profile = {};
      if (until > 0 && !is_old) update_.next_stale_at = std::min(update_.next_stale_at, stale_at);
      return is_old;
    };
    const Timestamp node_until = own_.measured_until();
    Timestamp anyone_until = 0;
    for (std::size_t at = 0; at < residents_.size(); ++at) {
      is_set_aside_.push_back(
          judge(consumers_[at]->uuid, residents_[at].profile, node_until - kSilenceThatContradicts));
      anyone_until = std::max(anyone_until, residents_[at].profile.measured_until());
    }
    // Its tallies are of its residents' samples, and count for as long as those do.
    const Timeline<HourTally> tallies = own_.tallies;
    judge(update_.node, own_, 0);
    own_.tallies = anyone_until > 0 || own_.measured_until() > 0 ? tallies : Timeline<HourTally>();
  }

  void forecast_residents() {
    for (std::size_t at = 0; at < residents_.size(); ++at) {
      const Consumer& consumer = *consumers_[at];
      const Profile& profile = residents_[at].profile;
      const Timeline<HourUse> use = use_in(profile);
      update_.backtest.add(use, residents_[at].cpus, hour_);
      auto forecast = forecast_from(use, hour_, round_->weights);
      if (!forecast) {
        residents_[at].is_stopped ? update_.forecasts.push_back({consumer.uuid}) : silent_.push_back(at);
        continue;
      }
      const float grown = static_cast<float>(profile.span_in_slots()) / kSlotsToGrowUp;
      if (const TypicalDemand* typical = round_->fleet.typical_demand();
          grown < 1 && round_->blends_the_young && typical) {
        Mixture mixture;
        mixture.add(*forecast, grown);
        mixture.add(*typical->like(consumer.workload().likeness()), 1 - grown);
        forecast = mixture.result();
      }
      forecast->device_share = device_share_of(*round_, consumer.uuid);
      forecast->wait_factor = wait_factor(own_, residents_[at]);
      forecast->is_own = true;
      forecast->need = need_in(profile);
      forecast->cpus = profile.size.cpus;
      forecast->may_exceed_claim = consumer.workload().may_exceed_claim();
      update_.forecasts.push_back({consumer.uuid, Cow(*forecast), grown < 1});
      update_.evidence.has_samples = true;
    }
  }

  // The node's samples speak for those that were there when they were taken, which are the longest there.
  void forecast_silent_residents(const Unexplained& unexplained) {
    const auto forecast = silent_.empty() ? std::nullopt : forecast_from(unexplained.of_silent, hour_, round_->weights);
    const auto shared = forecast ? Cow(*forecast) : Cow<DemandForecast>();
    std::ranges::stable_sort(silent_, {}, [this](std::size_t at) { return consumers_[at]->updated_at; });
    float cpus_left = unexplained.silent_cpus;
    for (const std::size_t at : silent_) {
      const Uuid& uuid = consumers_[at]->uuid;
      const auto* known = round_->fleet.forecasts().find(uuid);
      if (shared && (cpus_left > residents_[at].cpus / 2 || is_set_aside_[at])) {
        cpus_left -= residents_[at].cpus;
        update_.forecasts.push_back({uuid, shared});
      } else if (known != nullptr &&
                 ((*known)->is_own || is_set_aside_[at] || residents_[at].moved_in < hour_ - kHoursInDay)) {
        // One that has just moved in keeps what its last node said of it.
        update_.forecasts.push_back({uuid});
      }
    }
  }

  // What is known of the CPU of a resident for which this round has found no forecast.
  [[nodiscard]] Cow<DemandForecast> standing_forecast(const Consumer& consumer, bool is_withdrawn) const {
    if (const auto* known = round_->fleet.forecasts().find(consumer.uuid); known != nullptr && !is_withdrawn)
      return *known;
    const TypicalDemand* typical = round_->fleet.typical_demand();
    return typical != nullptr ? typical->like(consumer.workload().likeness()) : Cow(blind_forecast());
  }

  void attach(const Consumer& consumer, const BySupply<Cow<SupplyForecast>>& supplies) {
    auto write = std::ranges::find(update_.forecasts, consumer.uuid, &NodeUpdate::ForecastWrite::workload);
    const bool is_written = write != update_.forecasts.end();
    if (!is_written) write = update_.forecasts.insert(write, {consumer.uuid});
    if (!write->forecast) write->forecast = standing_forecast(consumer, is_written);
    write->forecast.edit().supplies = supplies;
    update_.has_supplies = true;
  }

  void forecast_supplies() {
    const SupplyHistory history(*node_, own_);
    for (const Supply supply : kSupplies) {
      update_.evidence.own_use[supply] = supply_forecast_from(history.own_use(supply), hour_, round_->weights);
      update_.evidence.bandwidth[supply] = history.bandwidth(supply);
      update_.has_supplies |= bool(update_.evidence.own_use[supply]);
    }
    // The node's samples speak for those that were there when they were taken, which are the longest there.
    std::multimap<Timestamp, std::size_t> by_age;
    for (std::size_t at = 0; at < residents_.size(); ++at) {
      if (!residents_[at].is_stopped) by_age.emplace(std::max(consumers_[at]->placed_at, consumers_[at]->moved_at), at);
    }
    for (float left = history.claimed_in_its_samples(); const auto& [since, at] : by_age) {
      const bool was_in_its_samples = left > residents_[at].memory_mb / 2;
      left -= residents_[at].memory_mb;
      BySupply<Cow<SupplyForecast>> supplies;
      for (const Supply supply : kSupplies)
        supplies[supply] =
            supply_forecast_from(history.use_of(residents_[at], supply, was_in_its_samples), hour_, round_->weights);
      if (std::ranges::any_of(supplies, [](const auto& each) { return bool(each); })) attach(*consumers_[at], supplies);
    }
  }

  const RoundInputs* round_;
  const Node* node_;
  std::int64_t hour_;
  float cores_;
  NodeUpdate update_;
  Profile own_;
  std::vector<ResidentProfile> residents_;
  std::vector<const Consumer*> consumers_;  // These three go with `residents_`.
  std::vector<Cow<std::string>> stored_;
  std::vector<bool> is_set_aside_;
  std::vector<std::size_t> silent_;
  std::bitset<kHistoryHours + 1> touched_;  // By age: the hours with unsaved samples.
  bool has_new_profile_ = false;
};

}  // namespace

NodeUpdate update_node(const RoundInputs& round, const Node& node, bool saves) {
  return NodeUpdater(round, node).run(saves);
}

bool NodeUpdate::apply(Transaction& transaction) const {
  const auto is_unchanged = [&](const ProfileWrite& write) {
    return stored_profile(transaction.fleet(), write.subject).get() == write.before.get();
  };
  if (!std::ranges::all_of(writes, is_unchanged)) return false;
  for (const ProfileWrite& write : writes)
    transaction.record(PutDocument{std::string(document_kind(write.subject)), write.subject.uuid.text(), write.after});
  Fleet& fleet = transaction.fleet_to_derive();
  for (const ForecastWrite& write : forecasts) fleet.set_forecast(write.workload, write.forecast);
  for (const auto& [subject, last_sample] : set_aside) fleet.set_samples_aside(subject, last_sample);
  if (const Node* tree = fleet.tree_of(node)) fleet.renew_demand(tree->id, evidence);
  return true;
}

}  // namespace berth::demand

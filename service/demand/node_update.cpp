#include "service/demand/node_update.h"

#include <bitset>

#include "models/demand/profile_codec.h"
#include "models/demand/typical.h"

namespace berth::demand {
namespace {

constexpr std::size_t kDeviceSamples = 3;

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
      if (touched_[age]) tally_hour(own_, cores_, residents_, hour_ - age);
    }
    if ((saves || has_new_profile_) && touched_.any()) write_profiles();
    const Unexplained unexplained = unexplained_use(own_, cores_);
    forecast_residents();
    forecast_silent_residents(unexplained);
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
      residents_.push_back(
          {std::move(reading.profile), shared_cpus(*node_, *consumer), moved_in, !reading.unsaved.empty()});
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

  void forecast_residents() {
    for (std::size_t at = 0; at < residents_.size(); ++at) {
      const Consumer& consumer = *consumers_[at];
      const Profile& profile = residents_[at].profile;
      auto forecast = forecast_from(use_in(profile), hour_, round_->weights);
      if (!forecast) {
        silent_.push_back(at);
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
      if (shared && cpus_left > residents_[at].cpus / 2) {
        cpus_left -= residents_[at].cpus;
        update_.forecasts.push_back({uuid, shared});
      } else if (known != nullptr && ((*known)->is_own || residents_[at].moved_in < hour_ - kHoursInDay)) {
        // One that has just moved in keeps what its last node said of it.
        update_.forecasts.push_back({uuid});
      }
    }
  }

  const RoundInputs* round_;
  const Node* node_;
  std::int64_t hour_;
  float cores_;
  NodeUpdate update_;
  Profile own_;
  std::vector<ResidentProfile> residents_;
  std::vector<const Consumer*> consumers_;  // These two go with `residents_`.
  std::vector<Cow<std::string>> stored_;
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
  if (const Node* tree = fleet.tree_of(node)) fleet.renew_demand(tree->id, evidence);
  return true;
}

}  // namespace berth::demand

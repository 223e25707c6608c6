#include "service/answers/timeline.h"

#include "service/demand/itinerary.h"
#include "service/ledger/lookup.h"
#include "service/ledger/migrations.h"

namespace berth::answers {
namespace {

using demand::Hour;
using demand::Stay;

constexpr std::size_t kMostBusyNamed = 5;
constexpr Timestamp kStillThere = INT64_MAX;
// Below this, the ratio of two amounts is mostly their rounding.
constexpr float kLeastCoresHad = 0.01F;

// A workload with all of its stays, the present one too.
class Traveller {
 public:
  Traveller(const DemandTracker& tracker, const Fleet& fleet, const Uuid& uuid)
      : uuid_(uuid), profile_(tracker.profile(fleet, {SubjectKind::kWorkload, uuid})) {
    if (const auto past = demand::kItineraries.get(fleet, uuid.text()))
      std::tie(name_, stays_) = std::tie(past->name, past->stays);
    const Consumer* consumer = fleet.consumer(uuid);
    if (consumer != nullptr) name_ = consumer->display_name();
    // While Nova migrates it, it still runs where its stand-in is.
    if (const Consumer* stand_in = stand_in_of(fleet, uuid)) consumer = stand_in;
    if (consumer == nullptr) return;
    const Provider& home = *fleet.provider_named(node_name_of(fleet, *consumer));
    stays_.push_back({home.uuid, home.name, stays_.empty() ? consumer->moved_at : stays_.back().until, kStillThere});
  }

  [[nodiscard]] const Uuid& uuid() const { return uuid_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const demand::Profile& profile() const { return profile_; }
  [[nodiscard]] bool is_gone() const { return stays_.empty() || stays_.back().until != kStillThere; }

  // Where it was in the middle of that hour's samples; null if it has none, or if that is not known.
  [[nodiscard]] const Stay* stay_in(std::int64_t hour) const {
    const std::uint16_t seen = std::ranges::max(profile_.hours.at(hour).seen);
    if (seen == 0 || stays_.empty()) return nullptr;
    const Timestamp middle =
        (hour * kHour) + ((std::countr_zero(seen) + static_cast<int>(std::bit_width(seen))) * demand::kSlotSeconds / 2);
    const auto stay = std::ranges::upper_bound(stays_.begin(), stays_.end() - 1, middle, {}, &Stay::until);
    return middle >= stay->since ? &*stay : nullptr;
  }

  // With `node`, only those from it and to it.
  void add_moves(std::vector<PastMove>& moves, Period period, const std::optional<Uuid>& node = {}) const {
    for (std::size_t at = 0; at < stays_.size(); ++at) {
      const Stay next = at + 1 < stays_.size() ? stays_[at + 1] : Stay();
      if (period.holds(stays_[at].until) && next.node != stays_[at].node &&
          (!node || node == stays_[at].node || node == next.node))
        moves.push_back({stays_[at].until, name_, stays_[at].node_name, next.node_name});
    }
  }

 private:
  Uuid uuid_;
  std::string name_;
  demand::Profile profile_;
  std::vector<Stay> stays_;
};

MeasuredHour measured_in(const Hour& then, const demand::Size& size, std::int64_t hour) {
  return {.time = hour * kHour,
          .cores = then.has(demand::kRunning) ? then.demand() * size.cpus : NAN,
          .waiting = then.waiting() * size.cpus,
          .memory_mb = then.has(demand::kMemory) ? then.means[demand::kMemory] * size.memory_mb : NAN,
          .is_wait_measured = then.has(demand::kWaiting)};
}

void add_overflow(MeasuredHour& hour, const demand::Profile& node, float cores) {
  if (!hour.is_wait_measured)
    hour.waiting =
        std::fmax(hour.waiting, hour.cores * demand::overflow_share(node.tallies.at(hour.time / kHour), cores));
}

// By the node's own samples if it has any, and else by its workloads'.
bool was_out_of_memory(const Node& node, const Hour& own, const MeasuredHour& of_guests) {
  const auto total = static_cast<float>(summed_inventory(node, kMemoryMb).total);
  return own.has(demand::kMemory) ? own.means[demand::kMemory] > 1 : total > 0 && of_guests.memory_mb > total;
}

// All that run on the node, or did.
std::vector<Traveller> guests_of(const DemandTracker& tracker, const Fleet& fleet, const Uuid& node) {
  const std::vector<Uuid> former = demand::former_residents(fleet, node);
  std::set<Uuid> uuids(former.begin(), former.end());
  if (const Node* present = fleet.tree_of(node)) {
    present->consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      uuids.insert(consumer->constraints().stands_in_for.value_or(uuid));
    });
  }
  std::vector<Traveller> guests;
  for (const Uuid& uuid : uuids) guests.emplace_back(tracker, fleet, uuid);
  return guests;
}

// Its wait counts as measured if that of most of the work was.
MeasuredHour sum_of(std::span<const Traveller> guests, const Uuid& node, std::int64_t hour, const Uuid& except = {}) {
  const auto add = [](float& sum, float part) { sum = std::isnan(sum) ? part : sum + std::fmax(part, 0.0F); };
  MeasuredHour all{.time = hour * kHour};
  float timed = 0;
  std::vector<std::pair<float, const Traveller*>> busy;
  for (const Traveller& guest : guests) {
    const Stay* stay = guest.stay_in(hour);
    if (stay == nullptr || stay->node != node || guest.uuid() == except) continue;
    const MeasuredHour own = measured_in(guest.profile().hours.at(hour), guest.profile().size, hour);
    add(all.cores, own.cores);
    add(all.waiting, own.waiting);
    add(all.memory_mb, own.memory_mb);
    if (own.is_wait_measured) add(timed, own.cores);
    if (own.cores > 0) busy.emplace_back(own.cores, &guest);
  }
  all.is_wait_measured = 2 * timed > all.cores;
  const auto named = busy.begin() + static_cast<std::ptrdiff_t>(std::min(busy.size(), kMostBusyNamed));
  std::ranges::partial_sort(busy, named, std::greater());
  for (auto each = busy.begin(); each != named; ++each)
    all.top.push_back({each->second->name(), each->second->uuid(), each->first});
  return all;
}

// Changes are sought in all that is kept, since a few days alone could not show one.
void keep_period(History& history, const demand::Size& size, Period period) {
  if (history.hours.empty()) return;
  const auto find = [&](float MeasuredHour::* amount, std::string_view what, float most) {
    const std::int64_t first = history.hours.front().time / kHour;
    demand::Timeline<float> hourly{first, std::vector<float>((history.hours.back().time / kHour) - first + 1, NAN)};
    for (const MeasuredHour& hour : history.hours) hourly.edit(hour.time / kHour) = hour.*amount;
    std::ranges::copy_if(
        demand::find_shifts(hourly, what, most), std::back_inserter(history.changes),
        [&](const auto& each) { return (each.day + 1) * kDay > period.from && each.day * kDay < period.to; });
  };
  find(&MeasuredHour::cores, "cores", size.cpus);
  find(&MeasuredHour::memory_mb, "memory_mb", size.memory_mb);
  std::ranges::stable_sort(history.changes, {}, &demand::Shift::day);
  std::erase_if(history.hours,
                [&](const MeasuredHour& hour) { return hour.time + kHour <= period.from || hour.time >= period.to; });
}

bool has_figure(const MeasuredHour& hour) { return !std::isnan(hour.cores) || !std::isnan(hour.memory_mb); }

}  // namespace

float MeasuredHour::slowdown() const {
  return std::isnan(cores) ? NAN : 1 + (waiting / std::max(cores - waiting, kLeastCoresHad));
}

History workload_history(const DemandTracker& tracker, const Fleet& fleet, std::string_view name, Period period) {
  const auto former = fleet.find_consumer(name) == nullptr ? demand::find_former_workload(fleet, name) : std::nullopt;
  const Traveller workload(tracker, fleet, former ? *former : require_workload(fleet, name).uuid);
  const demand::Profile& profile = workload.profile();
  History history{workload.name(), workload.is_gone()};
  for (std::int64_t hour = profile.hours.first; hour < profile.hours.end(); ++hour) {
    if (MeasuredHour own = measured_in(profile.hours.at(hour), profile.size, hour); has_figure(own))
      history.hours.push_back(std::move(own));
  }
  keep_period(history, profile.size, period);
  std::map<Uuid, std::pair<demand::Profile, std::vector<Traveller>>> hosts;
  for (MeasuredHour& hour : history.hours) {
    const Stay* stay = workload.stay_in(hour.time / kHour);
    if (stay == nullptr) continue;
    if (!hosts.contains(stay->node))
      hosts[stay->node] = {tracker.profile(fleet, {SubjectKind::kNode, stay->node}),
                           guests_of(tracker, fleet, stay->node)};
    const auto& [host, guests] = hosts[stay->node];
    hour.node = stay->node_name;
    MeasuredHour all = sum_of(guests, stay->node, hour.time / kHour, workload.uuid());
    hour.top = std::move(all.top);
    const Node* node = fleet.tree_of(stay->node);
    if (node == nullptr) continue;
    add_overflow(hour, host, shared_cores(*node));
    all.memory_mb = std::fmax(all.memory_mb, 0.0F) + std::fmax(hour.memory_mb, 0.0F);
    hour.is_out_of_memory = was_out_of_memory(*node, host.hours.at(hour.time / kHour), all);
  }
  workload.add_moves(history.moves, period);
  return history;
}

History node_history(const DemandTracker& tracker, const Fleet& fleet, const Node& node, Period period) {
  const Provider& root = node.root();
  const demand::Profile own = tracker.profile(fleet, {SubjectKind::kNode, root.uuid});
  const demand::Size size{shared_cores(node), static_cast<float>(summed_inventory(node, kMemoryMb).total)};
  const std::vector<Traveller> guests = guests_of(tracker, fleet, root.uuid);
  History history{root.name};
  const std::int64_t now = unix_time() / kHour;
  const Timestamp known_since = demand::departures_known_since(fleet);
  for (std::int64_t hour = now - demand::kHistoryHours; hour <= now; ++hour) {
    MeasuredHour all = sum_of(guests, root.uuid, hour);
    if (hour * kHour < known_since) all.cores = all.waiting = all.memory_mb = NAN;  // The sums might be too low.
    all.is_out_of_memory = was_out_of_memory(node, own.hours.at(hour), all);
    MeasuredHour itself = measured_in(own.hours.at(hour), size, hour);
    if (const float stretch = own.tallies.at(hour).stretch; !itself.is_wait_measured && stretch > 1) {
      itself.waiting = itself.cores * (stretch - 1);
      itself.cores *= stretch;
      itself.is_wait_measured = all.is_wait_measured;
    }
    // The node's own samples also cover work that no workload has reported.
    if (!std::isnan(itself.cores) && !(all.cores > itself.cores))
      std::tie(all.cores, all.waiting, all.is_wait_measured) =
          std::tie(itself.cores, itself.waiting, itself.is_wait_measured);
    if (!std::isnan(itself.memory_mb)) all.memory_mb = itself.memory_mb;
    all.node = root.name;
    add_overflow(all, own, size.cpus);
    if (has_figure(all)) history.hours.push_back(std::move(all));
  }
  keep_period(history, size, period);
  for (const Traveller& guest : guests) guest.add_moves(history.moves, period, root.uuid);
  std::ranges::stable_sort(history.moves, {}, &PastMove::time);
  return history;
}

}  // namespace berth::answers

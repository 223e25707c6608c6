#include "service/slowdown/outcome.h"

#include "core/metric_names.h"

namespace berth {
namespace {

constexpr Timestamp kSecondsInHour = 3600;
constexpr Timestamp kSecondsInDay = 86'400;
constexpr std::size_t kMostMeasuredNodes = 200;

struct TimeSpan {
  Timestamp from = 0;
  Timestamp to = 0;  // Not included.
};

// Sums of shares of a subject's CPUs.
struct ShareSums {
  void add(float running, float waiting) {
    if (std::isnan(running)) return;
    ++count;
    wanted += running + (std::isnan(waiting) ? 0 : waiting);
    if (std::isnan(waiting)) return;
    timed += running + waiting;
    waited += waiting;
  }

  double count = 0;
  double wanted = 0;
  double timed = 0;  // The part of `wanted` whose wait was measured.
  double waited = 0;
};

class OutcomeReader {
 public:
  OutcomeReader(const Fleet& fleet, const DemandTracker& demand, const TelemetryStore& telemetry, Timestamp now)
      : fleet_(&fleet), demand_(&demand), telemetry_(&telemetry), now_(now) {}

  // By its workloads' samples, or else by its own.
  std::optional<CoreUse> use_of(const Node& node, const std::set<Uuid>& workloads, TimeSpan span) {
    ShareSums cores;
    const auto add = [&](const Subject& subject, double cpus) {
      const ShareSums sums = shares_of(subject, cpus, span);
      if (sums.count == 0) return;
      cores = {1, cores.wanted + (cpus * sums.wanted / sums.count), cores.timed + (cpus * sums.timed / sums.count),
               cores.waited + (cpus * sums.waited / sums.count)};
    };
    for (const Uuid& uuid : workloads)
      add({SubjectKind::kWorkload, uuid}, std::ceil(fleet_->consumer(uuid)->workload().shared_cpus()));
    if (cores.count == 0) add({SubjectKind::kNode, node.root().uuid}, shared_cores(node));
    if (cores.count == 0 && workloads.empty()) return CoreUse{0, 0, 0};
    if (cores.count == 0) return std::nullopt;
    return CoreUse{static_cast<float>(100 * cores.wanted / shared_cores(node)),
                   cores.timed > 0 ? static_cast<float>(100 * cores.waited / cores.timed) : NAN,
                   static_cast<float>(cores.wanted)};
  }

 private:
  // From the profile's hours that lie within the span. Until there is one, from the raw samples.
  ShareSums shares_of(const Subject& subject, double cpus, TimeSpan span) {
    const auto [known, is_new] = profiles_.try_emplace(subject);
    if (is_new) {
      demand::Profile profile = demand_->profile(*fleet_, subject);
      profile.resize({static_cast<float>(cpus)});
      known->second = std::move(profile.hours);
    }
    ShareSums sums;
    const std::int64_t end = (span.to > now_ ? span.to + kSecondsInHour - 1 : span.to) / kSecondsInHour;
    for (std::int64_t hour = (span.from + kSecondsInHour - 1) / kSecondsInHour; hour < end; ++hour) {
      const demand::Hour& then = known->second.at(hour);
      if (then.has(demand::kRunning))
        sums.add(then.means[demand::kRunning], then.has(demand::kWaiting) ? then.waiting() : NAN);
    }
    if (sums.count > 0) return sums;
    const Series raw = telemetry_->series(subject, static_cast<double>(span.from))
                           .select(std::array{std::string(kCpuMetric), std::string(kCpuWaitMetric)});
    for (std::size_t row = 0; row < raw.rows() && raw.times[row] < static_cast<double>(span.to); ++row)
      sums.add(raw.at(row, 0) / 100, raw.at(row, 1) / 100);
    return sums;
  }

  const Fleet* fleet_;
  const DemandTracker* demand_;
  const TelemetryStore* telemetry_;
  Timestamp now_;
  std::map<Subject, demand::Timeline<demand::Hour>> profiles_;
};

// The same workloads on both sides, so that those which came or went since tilt neither.
struct Sides {
  std::set<Uuid> before;
  std::set<Uuid> after;
};

std::map<std::string, Sides> workloads_by_node(const Fleet& fleet, const Plan& plan,
                                               std::span<const MoveProgress> progress) {
  std::map<std::string, Sides> nodes;
  std::set<Uuid> moved;
  for (std::size_t at = 0; at < plan.moves.size() && nodes.size() < kMostMeasuredNodes; ++at) {
    const PlannedMove& move = plan.moves[at];
    if (progress[at].state != MoveState::kDone || fleet.consumer(move.workload) == nullptr) continue;
    nodes[move.from].before.insert(move.workload);
    nodes[move.to].after.insert(move.workload);
    moved.insert(move.workload);
  }
  std::erase_if(nodes, [&](const auto& entry) { return fleet.find_node(entry.first) == nullptr; });
  const Timestamp made = std::ranges::max(progress, {}, &MoveProgress::changed_at).changed_at;
  for (auto& entry : nodes) {
    fleet.find_node(entry.first)->consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      if (moved.contains(uuid) || consumer->moved_at > made) return;
      entry.second.before.insert(uuid);
      entry.second.after.insert(uuid);
    });
  }
  return nodes;
}

}  // namespace

std::optional<PlanOutcome> measure_outcome(const Fleet& fleet, const StoredPlan& stored,
                                           std::span<const MoveProgress> progress, const DemandTracker& demand,
                                           const TelemetryStore& telemetry, Timestamp now) {
  Timestamp began = now;
  Timestamp ended = 0;
  for (const MoveProgress& move : progress) {
    if (!move.has_ended()) return std::nullopt;
    if (move.state != MoveState::kDone) continue;
    began = std::min(began, move.began_at);
    ended = std::max(ended, move.changed_at);
  }
  if (ended == 0) return std::nullopt;
  // A sample from the very second of a move may speak of either side.
  const TimeSpan after{ended + 1, std::min(now, ended + kSecondsInDay) + 1};
  const Timestamp same_hours = (after.from - kSecondsInDay) / kSecondsInHour * kSecondsInHour;
  const TimeSpan day_earlier{same_hours, std::min(after.to - kSecondsInDay + kSecondsInHour - 1, began)};

  OutcomeReader reader(fleet, demand, telemetry, now);
  PlanOutcome outcome{static_cast<double>(after.to - after.from) / kSecondsInHour};
  bool has_samples = false;
  for (const auto& [name, sides] : workloads_by_node(fleet, stored.plan, progress)) {
    const Node& node = *fleet.find_node(name);
    const auto now_use = reader.use_of(node, sides.after, after);
    auto then_use = reader.use_of(node, sides.before, day_earlier);
    if (!then_use) then_use = reader.use_of(node, sides.before, {began - kSecondsInDay, began + 1});
    if (!now_use || !then_use) continue;
    outcome.nodes.push_back({name, *then_use, *now_use});
    has_samples |= !sides.after.empty();
  }
  return has_samples ? std::optional(outcome) : std::nullopt;
}

double mean_load(std::span<const NodeChange> nodes, CoreUse NodeChange::* side) {
  double sum = 0;
  for (const NodeChange& node : nodes) sum += (node.*side).load;
  return sum / static_cast<double>(nodes.size());
}

CoreUse overall_use(std::span<const NodeChange> nodes, CoreUse NodeChange::* side) {
  CoreUse all{0, 0, 0};
  for (const NodeChange& node : nodes) {
    const CoreUse& use = node.*side;
    all.load = std::max(all.load, use.load);
    if (std::isnan(use.wait)) continue;
    all.wait += use.wait * use.wanted_cores;
    all.wanted_cores += use.wanted_cores;
  }
  all.wait = all.wanted_cores > 0 ? all.wait / all.wanted_cores : NAN;
  return all;
}

}  // namespace berth

#include "models/demand/node_history.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "core/core_wait.h"

namespace berth::demand {
namespace {

// Stored tallies are rounded.
constexpr float kTallyRounding = 0.99F;
// A node that runs more than this many times its cores is not reporting time had.
constexpr float kMostCredibleUse = 1.05F;
// A saturated node may hide any demand. It is read as this full, which gives the least demand that fits.
constexpr float kFullestReading = 0.99F;
constexpr float kBackgroundNoise = 0.05F;
constexpr std::int64_t kCalibrationHours = 7 * kHoursInDay;
constexpr float kCalibrationHalfLife = 24;
// The formula is corrected only by as much as it misses beyond these, in shares of the time wanted and of the wait.
constexpr float kToleratedShare = 0.01F;
constexpr float kToleratedPartOfWait = 0.05F;
// A spike lies in two hours at most, and corrects nothing unless it is all that is known.
constexpr std::size_t kHoursOfASpike = 2;
constexpr float kLeastCoreFactor = 0.02F;
constexpr float kGreatestCoreFactor = 1.5F;
constexpr float kGreatestWaitFactor = 4;
constexpr int kBisections = 14;

// One hour on one node.
struct HourLoad {
  float mean = 0;
  float variance = 0;
  float threads = 0;

  void add(float cpus, float use, float use_variance) {
    const float own = std::ceil(cpus);
    if (own == 0) return;
    const float busy = std::min(use, 1.0F) * cpus / own;
    mean += own * busy;
    variance += (own * busy * (1 - busy)) + ((own - 1) * cpus * cpus / own * use_variance);
    threads += own;
  }
  [[nodiscard]] float waiting_share(float cores) const {
    const float most = greatest_waiting_share(threads, cores);
    return mean > 0 && most > 0 ? std::min(expected_wait(mean, variance, cores) / mean, most) : 0;
  }
};

// Where `rises` turns true between the two.
float bisect(float low, float high, const auto& rises) {
  for (int step = 0; step < kBisections; ++step) {
    const float middle = (low + high) / 2;
    (rises(middle) ? high : low) = middle;
  }
  return (low + high) / 2;
}

struct Remainder {
  float silent_cpus = 0;
  float silent_use = 0;
  float background = 0;  // A share of the cores.
};

Remainder remainder_of(const Hour& own, const HourTally& tally, float cores, float stretch) {
  const float wanted = std::max((own.means[kRunning] * cores) - tally.running, 0.0F) * stretch;
  const bool has_silent = tally.claimed_cpus * kTallyRounding > tally.sampled_cpus;
  const float cpus = has_silent ? tally.claimed_cpus - tally.sampled_cpus : 0;
  const float theirs = std::min(wanted, cpus);
  return {cpus, cpus > 0 ? theirs / cpus : 0, (wanted - theirs) / cores};
}

HourLoad load_in(const Hour& own, const HourTally& tally, float cores, float stretch, float silent_use) {
  const Remainder rest = remainder_of(own, tally, cores, stretch);
  HourLoad load{tally.running + tally.waiting, tally.variance, tally.sampled_cpus};
  load.add(rest.silent_cpus, own.has(kRunning) ? rest.silent_use : silent_use, 0);
  if (rest.background > kBackgroundNoise) load.add(cores, rest.background, 0);
  return load;
}

// The best evidence first: the node's own wait, its residents', and else the demand at which the formula leaves as
// much running as was seen.
float stretch_in(const Hour& own, const HourTally& tally, float cores) {
  if (own.has(kWaiting) && own.means[kRunning] > 0) return own.demand() / own.means[kRunning];
  if (tally.timed_running > 0) return 1 + (tally.timed_waiting / tally.timed_running);
  HourLoad load = load_in(own, tally, cores, 1, 0);
  const float had = load.mean;
  if (had > cores * kMostCredibleUse || load.waiting_share(cores) < 1e-3F) return 1;
  const float target = std::min(had, cores * kFullestReading);
  const float wanted = bisect(had, std::max(load.threads, had), [&](float mean) {
    load.mean = mean;
    return mean * (1 - load.waiting_share(cores)) >= target;
  });
  return wanted / had;
}

bool was_here(const ResidentProfile& resident, std::int64_t hour) {
  return hour >= resident.moved_in && resident.profile.hours.at(hour).has(kRunning);
}

HourTally count_residents(std::span<const ResidentProfile> residents, std::int64_t hour) {
  HourTally tally;
  HourLoad load;
  for (const ResidentProfile& resident : residents) {
    if (hour >= resident.moved_in && (!resident.is_stopped || was_here(resident, hour)))
      tally.claimed_cpus += resident.cpus;
    if (!was_here(resident, hour)) continue;
    const Hour& then = resident.profile.hours.at(hour);
    load.add(resident.cpus, then.has(kWaiting) ? then.demand() : then.means[kRunning], then.variance);
    tally.sampled_cpus += resident.cpus;
    tally.running += resident.cpus * then.means[kRunning];
    if (!then.has(kWaiting)) continue;
    tally.timed_running += resident.cpus * then.means[kRunning];
    tally.timed_waiting += resident.cpus * then.waiting();
  }
  tally.variance = load.variance;
  tally.waiting = tally.timed_waiting;
  return tally;
}

// An hour with a measured wait. `wanted` is of the work for which it was measured.
struct TimedHour {
  HourLoad load;
  float wanted = 0;
  float waited = 0;
  std::int64_t age = 0;

  [[nodiscard]] float predicted(float cores) const { return wanted * load.waiting_share(cores); }
};

std::vector<TimedHour> timed_hours(const Profile& node, float cores, float silent_use) {
  std::vector<TimedHour> timed;
  for (std::int64_t age = 0; age < std::min(kCalibrationHours, std::ssize(node.tallies.values)); ++age) {
    const std::int64_t hour = node.tallies.end() - 1 - age;
    const HourTally& tally = node.tallies.at(hour);
    if (tally.timed_running == 0 || tally.running > cores * kMostCredibleUse) continue;
    timed.push_back({load_in(node.hours.at(hour), tally, cores, tally.stretch, silent_use),
                     tally.timed_running + tally.timed_waiting, tally.timed_waiting, age});
  }
  return timed;
}

float fitted_core_factor(std::span<const TimedHour> hours, float cores) {
  const auto weighted = [&](const auto& value_of) {
    float sum = 0;
    for (const TimedHour& hour : hours)
      sum += std::exp2(-static_cast<float>(hour.age) / kCalibrationHalfLife) * std::invoke(value_of, hour);
    return sum;
  };
  const auto predicted = [&](float factor) {
    return weighted([&](const TimedHour& hour) { return hour.predicted(cores * factor); });
  };
  const float waited = weighted(&TimedHour::waited);
  const float tolerance = (kToleratedShare * weighted(&TimedHour::wanted)) + (kToleratedPartOfWait * waited);
  const float miss = waited - predicted(1);
  if (std::abs(miss) <= tolerance) return 1;
  const float target = waited - std::copysign(tolerance, miss);
  return bisect(kLeastCoreFactor, kGreatestCoreFactor, [&](float factor) { return predicted(factor) <= target; });
}

}  // namespace

void tally_hour(Profile& node, float cores, std::span<ResidentProfile> residents, std::int64_t hour) {
  if (cores <= 0) return;
  HourTally& kept = node.tallies.edit(hour);
  const Hour& own = node.hours.at(hour);
  HourTally tally = count_residents(residents, hour);
  if (tally.sampled_cpus < kept.sampled_cpus * kTallyRounding) return;
  // A claim made since the hour's first samples has no part in them yet.
  if (kept.stretch > 0 && kept.claimed_cpus > 0) tally.claimed_cpus = std::max(kept.claimed_cpus, tally.sampled_cpus);
  tally.stretch = stretch_in(own, tally, cores);
  for (ResidentProfile& resident : residents) {
    if (!was_here(resident, hour) || resident.profile.hours.at(hour).has(kWaiting)) continue;
    Channels& means = resident.profile.hours.edit(hour).means;
    const float waiting = std::min(means[kRunning] * (tally.stretch - 1), std::max(1 - means[kRunning], 0.0F));
    resident.has_changed |= pack_share(std::exchange(means[kWaiting], waiting)) != pack_share(waiting);
    tally.waiting += resident.cpus * waiting;
  }
  if (tally.timed_running == 0 && own.has(kWaiting)) {
    tally.timed_running = own.means[kRunning] * cores;
    tally.timed_waiting = own.waiting() * cores;
  }
  // The waits of an hour with a move belong to two nodes.
  if (std::ranges::count(residents, hour, &ResidentProfile::moved_in) > 0)
    tally.timed_running = tally.timed_waiting = 0;
  std::tie(tally.claimed_mb, tally.unseen_mb, tally.supplies) =
      std::tie(kept.claimed_mb, kept.unseen_mb, kept.supplies);
  kept = tally;
}

float overflow_share(const HourTally& tally, float cores) {
  return cores > 0 && tally.timed_running == 0 && tally.running > cores * kMostCredibleUse ? 1 - (cores / tally.running)
                                                                                           : 0;
}

Unexplained unexplained_use(const Profile& node, float cores) {
  Unexplained unexplained;
  bool has_background = false;
  for (std::int64_t hour = node.hours.first; hour < node.hours.end() && cores > 0; ++hour) {
    const Hour& own = node.hours.at(hour);
    if (!own.has(kRunning)) continue;
    const HourTally& tally = node.tallies.at(hour);
    const Remainder rest = remainder_of(own, tally, cores, std::max(tally.stretch, 1.0F));
    const int slots = std::popcount(own.seen[kRunning]);
    if (unexplained.of_cores.values.empty() || hour <= node.hours.end() - kHoursInDay)
      unexplained.silent_cpus = rest.silent_cpus;
    // The node's bursts are shared out as its load is.
    const float whole = std::max(own.demand() * cores, 1e-6F);
    const auto bursts = [&](float mean) { return own.variance * std::pow(mean * cores / whole, 2.0F); };
    if (rest.silent_cpus > 0) unexplained.of_silent.edit(hour) = {rest.silent_use, bursts(rest.silent_use), slots};
    unexplained.of_cores.edit(hour) = {std::min(rest.background, 1.0F), bursts(rest.background), slots};
    has_background |= rest.background > kBackgroundNoise;
  }
  if (!has_background) unexplained.of_cores = {};
  return unexplained;
}

float wait_factor(const Profile& node, const ResidentProfile& resident) {
  float waited = 0;
  float expected = 0;
  const std::int64_t end = resident.profile.hours.end();
  for (std::int64_t hour = std::max(end - kCalibrationHours, resident.moved_in + 1); hour < end; ++hour) {
    const Hour& own = resident.profile.hours.at(hour);
    const HourTally& all = node.tallies.at(hour);
    if (!own.has(kWaiting) || all.timed_running == 0) continue;
    const float tolerated = kToleratedShare * own.means[kRunning];
    waited += own.waiting() + tolerated;
    expected += (own.means[kRunning] * all.timed_waiting / all.timed_running) + tolerated;
  }
  return expected > 0 ? std::clamp(waited / expected, 1 / kGreatestWaitFactor, kGreatestWaitFactor) : 1;
}

Calibration calibrate(const Profile& node, float cores, float silent_use) {
  std::vector<TimedHour> timed = timed_hours(node, cores, silent_use);
  std::ranges::sort(timed, {}, [&](const TimedHour& hour) { return hour.waited - hour.predicted(cores); });
  const std::size_t spikes =
      node.tallies.values.size() > 2 * kHoursOfASpike ? std::min(kHoursOfASpike, timed.size()) : 0;
  Calibration calibration{fitted_core_factor(std::span(timed).first(timed.size() - spikes), cores)};
  for (const TimedHour& hour : timed) {
    if (hour.age >= kHoursInDay) continue;
    calibration.error += std::abs(hour.predicted(cores * calibration.core_factor) - hour.waited);
    calibration.wanted += hour.wanted;
  }
  return calibration;
}

}  // namespace berth::demand

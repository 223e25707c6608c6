#include "models/demand/need.h"

namespace berth::demand {
namespace {

// Of an hour's bursts, this many deviations count.
constexpr float kBurstDeviations = 0.5F;
// One hour in this many may want more, unless it comes every week.
constexpr std::size_t kHoursPerOutlier = 100;
constexpr float kFlatOut = 0.85F;
constexpr float kFullMemory = 0.97F;

float level_in(const Profile& profile, std::int64_t hour) {
  const Hour& then = profile.hours.at(hour);
  const float peak = std::max(profile.days.at(hour / kHoursInDay).demand, then.demand());
  return std::min(then.demand() + (kBurstDeviations * std::sqrt(then.variance)), peak);
}

// A peak is a one-off only if other weeks were measured at that time, give or take an hour, and none came up to it.
float greatest_weekly_level(const Timeline<float>& levels) {
  constexpr std::int64_t kWeek = kHoursInWeek;
  float greatest = 0;
  for (std::int64_t hour = levels.first; hour < levels.end(); ++hour) {
    if (!(levels.at(hour) > greatest)) continue;
    float elsewhere = NAN;
    for (std::int64_t other = levels.first + ((hour - levels.first) % kWeek); other < levels.end(); other += kWeek) {
      if (other != hour && !std::isnan(levels.at(other)))
        elsewhere =
            std::fmax(elsewhere, std::fmax(levels.at(other), std::fmax(levels.at(other - 1), levels.at(other + 1))));
    }
    greatest = std::max(greatest, std::fmin(levels.at(hour), elsewhere));
  }
  return greatest;
}

}  // namespace

SizeNeed need_in(const Profile& profile) {
  const std::int64_t span = (profile.span_in_slots() + kSlotsInHour - 1) / kSlotsInHour;
  if (span < kDaysForNeed * kHoursInDay) return {};
  Timeline<float> levels{profile.hours.first};
  std::vector<float> known;
  float flat_out = 0;
  float with_memory = 0;
  float full = 0;
  for (std::int64_t hour = profile.hours.first; hour < profile.hours.end(); ++hour) {
    const Hour& then = profile.hours.at(hour);
    levels.values.push_back(then.has(kRunning) ? known.emplace_back(level_in(profile, hour)) : NAN);
    flat_out += then.means[kRunning] >= kFlatOut ? 1 : 0;
    with_memory += then.has(kMemory) ? 1 : 0;
    full += then.means[kMemory] >= kFullMemory ? 1 : 0;
  }
  if (2 * std::ssize(known) < span) return {};
  const auto usual = known.begin() + static_cast<std::ptrdiff_t>(known.size() / kHoursPerOutlier);
  std::ranges::nth_element(known, usual, std::greater());
  const auto hours = static_cast<float>(known.size());
  SizeNeed need{.days = static_cast<float>(span) / kHoursInDay,
                .cores = profile.size.cpus * std::max(*usual, greatest_weekly_level(levels)),
                .flat_out = flat_out / hours};
  if (2 * with_memory < hours) return need;
  need.memory_mb = profile.size.memory_mb * std::ranges::max(profile.days.values, {}, &DayPeaks::memory).memory;
  need.memory_full = full / with_memory;
  return need;
}

}  // namespace berth::demand

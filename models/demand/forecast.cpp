#include "models/demand/forecast.h"

#include <algorithm>
#include <bit>

#include "core/column.h"
#include "core/core_wait.h"

namespace berth::demand {
namespace {

constexpr std::int64_t kWeek = kHoursInWeek;
constexpr float kSameWeekdayWeight = 0.06F;
// An hour of the week is mostly as it was last time. Each week further back counts this much less.
constexpr float kWeekFading = 0.25F;
// Even a workload that has never burst may.
constexpr float kSurpriseVariance = 0.003F;
// The present is the middle one of this many hours, so that one spike leaves it alone and two hours of load do not.
constexpr std::int64_t kPresentHours = 3;

struct Moments {
  float weight = 0;
  float sum = 0;
  float squares = 0;

  void add(const HourUse& use, float by) {
    weight += by;
    sum += by * use.mean;
    squares += by * ((use.mean * use.mean) + use.variance);
  }
  [[nodiscard]] HourUse use() const {
    const float mean = sum / weight;
    return {mean, std::max((squares / weight) - (mean * mean), 0.0F), 1};
  }
};

// By weighting, and by age in hours.
const auto kRecencies = [] {
  std::array<std::array<float, kHistoryHours + 1>, kWeightings.size()> weights{};
  for (std::size_t at = 0; at < weights.size(); ++at) {
    for (std::size_t age = 0; age <= kHistoryHours; ++age)
      weights[at][age] = std::exp2(-static_cast<float>(age) / kWeightings[at].half_life_hours);
  }
  return weights;
}();

// An hour that has only begun is completed from the one before, or its first sample would stand for all of it.
HourUse completed(const Timeline<HourUse>& past, std::int64_t hour) {
  const HourUse& use = past.at(hour);
  const HourUse& earlier = past.at(hour - 1);
  if (use.slots == 0 || hour + 1 < past.end() || use.slots >= earlier.slots) return use;
  Moments both;
  both.add(use, static_cast<float>(use.slots));
  both.add(earlier, static_cast<float>(earlier.slots - use.slots));
  return both.use();
}

std::optional<HourUse> present_use(const Timeline<HourUse>& past, std::int64_t now) {
  std::vector<HourUse> recent;
  for (std::int64_t hour = now; hour >= now - kPresentHours && std::ssize(recent) < kPresentHours; --hour) {
    if (past.at(hour).slots > 0) recent.push_back(completed(past, hour));
  }
  if (recent.empty()) return std::nullopt;
  std::ranges::sort(recent, {}, &HourUse::mean);
  return recent[(recent.size() - 1) / 2];
}

std::optional<Hourly<HourUse>> likely_hours(const Timeline<HourUse>& past, std::int64_t hour) {
  std::array<Moments, kWeek> by_week{};
  std::array<Moments, kHoursInDay> by_day{};
  Moments overall;
  for (std::int64_t then = std::max(past.first, hour - kHistoryHours); then < std::min(past.end(), hour + 1); ++then) {
    if (past.at(then).slots == 0) continue;
    const HourUse use = completed(past, then);
    Moments& weekly = by_week[then % kWeek];
    weekly = {weekly.weight * kWeekFading, weekly.sum * kWeekFading, weekly.squares * kWeekFading};
    weekly.add(use, 1);
    by_day[then % kHoursInDay].add(use, kRecencies[0][hour - then]);
    overall.add(use, kRecencies[0][hour - then] * static_cast<float>(past.at(then).slots));
  }
  if (overall.weight == 0) return std::nullopt;

  Hourly<HourUse> hours{};
  for (std::size_t at = 0; at < kHoursInWeek; ++at) {
    const Moments& daily = by_day[at % kHoursInDay];
    hours[at] = (by_week[at].weight > 0 ? by_week[at] : daily.weight > 0 ? daily : overall).use();
  }
  hours[kPresentHour] = present_use(past, hour).value_or(hours[hour % kWeek]);
  return hours;
}

// No share varies more than one that is either 0 or 1.
void set_hour(DemandForecast& forecast, std::size_t hour, float mean, float variance) {
  forecast.use[hour] = pack_share(mean);
  forecast.variance[hour] = pack_share(std::min(variance, mean * (1 - mean)));
}

BERTH_VECTORISED void add_moments(Hourly<float>& __restrict use, Hourly<float>& __restrict squares,
                                  const DemandForecast& __restrict forecast, float weight) {
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float mean = unpack_share(forecast.use[hour]);
    use[hour] += weight * mean;
    squares[hour] += weight * ((mean * mean) + unpack_share(forecast.variance[hour]));
  }
}

}  // namespace

Timeline<HourUse> use_in(const Profile& profile) {
  Timeline<HourUse> use{profile.hours.first};
  use.values.reserve(profile.hours.values.size());
  for (const Hour& hour : profile.hours.values)
    use.values.push_back({std::min(hour.demand(), 1.0F), hour.variance, std::popcount(hour.seen[kRunning])});
  return use;
}

Hourly<float> weights_at(std::int64_t hour, std::size_t weighting) {
  const auto& recency = kRecencies[weighting];
  const float present = kWeightings[weighting].present;
  Hourly<float> weights{};
  float sum = 0;
  for (std::int64_t age = 0; age < kWeek; ++age) sum += recency[age];
  for (std::int64_t age = 0; age < kWeek; ++age) {
    weights[(hour - age) % kWeek] = ((1 - present - kSameWeekdayWeight) * recency[age] / sum) +
                                    (age >= kWeek - kHoursInDay ? kSameWeekdayWeight / kHoursInDay : 0);
  }
  weights[kPresentHour] = present;
  return weights;
}

void Backtest::add(const Timeline<HourUse>& past, float cpus, std::int64_t hour) {
  constexpr std::int64_t kDaysTried = 5;
  const auto mean_of = [&](std::int64_t last, std::int64_t hours, const auto& weight_by_age) {
    Moments sum;
    for (std::int64_t age = 0; age < hours; ++age)
      sum.add(past.at(last - age), past.at(last - age).slots > 0 ? weight_by_age(age) : 0);
    return sum.weight > 0 ? sum.use().mean : NAN;
  };
  for (std::int64_t then = hour - kHoursInDay;
       then >= hour - (kDaysTried * kHoursInDay) && then >= past.first + kHoursInDay; then -= kHoursInDay) {
    const float truth = mean_of(then + kHoursInDay, kHoursInDay, [](std::int64_t /*age*/) { return 1.0F; });
    const auto present = present_use(past, then);
    if (std::isnan(truth) || !present) continue;
    ++days;
    for (std::size_t at = 0; at < errors.size(); ++at) {
      const float usual = mean_of(then, kWeek, [at](std::int64_t age) { return kRecencies[at][age]; });
      errors[at] += std::pow(cpus * (std::lerp(usual, present->mean, kWeightings[at].present) - truth), 2);
    }
  }
}

void Backtest::operator+=(const Backtest& other) {
  std::ranges::transform(errors, other.errors, errors.begin(), std::plus());
  days += other.days;
}

std::size_t Backtest::best() const {
  constexpr std::int64_t kFewestDays = 200;
  constexpr double kClearlyBetter = 0.85;
  const auto* least = std::ranges::min_element(errors);
  return days >= kFewestDays && *least < kClearlyBetter * errors[0] ? least - errors.begin() : 0;
}

std::optional<DemandForecast> forecast_from(const Timeline<HourUse>& past, std::int64_t hour,
                                            const Hourly<float>& weights) {
  const auto hours = likely_hours(past, hour);
  if (!hours) return std::nullopt;
  DemandForecast forecast;
  for (std::size_t at = 0; at <= kPresentHour; ++at) {
    set_hour(forecast, at, (*hours)[at].mean, (*hours)[at].variance + kSurpriseVariance);
    forecast.mean_use += weights[at] * unpack_share(forecast.use[at]);
  }
  return forecast;
}

Cow<SupplyForecast> supply_forecast_from(const Timeline<HourUse>& past, std::int64_t hour,
                                         const Hourly<float>& weights) {
  auto hours = likely_hours(past, hour);
  if (!hours) return {};
  // Memory that has been touched stays in use, and a stream that has begun often goes on, so the latest hours count.
  constexpr float kFading = 0.5F;
  Moments present;
  for (std::int64_t then = hour - kPresentHours; then <= hour; ++then) {
    present = {present.weight * kFading, present.sum * kFading, present.squares * kFading};
    if (past.at(then).slots > 0) present.add(completed(past, then), 1);
  }
  if (present.weight > 0) (*hours)[kPresentHour] = present.use();
  SupplyForecast forecast{.scale = 1};
  for (const HourUse& use : *hours) forecast.scale = std::max({forecast.scale, use.mean, std::sqrt(use.variance)});
  for (std::size_t at = 0; at <= kPresentHour; ++at) {
    forecast.use[at] = pack_share((*hours)[at].mean / forecast.scale);
    forecast.variance[at] = pack_share((*hours)[at].variance / (forecast.scale * forecast.scale));
    forecast.mean += weights[at] * forecast.at(at);
  }
  return Cow(forecast);
}

void Mixture::add(const DemandForecast& forecast, float weight) {
  add_moments(use_, squares_, forecast, weight);
  mean_use_ += weight * forecast.mean_use;
  device_share_ += weight * forecast.device_share;
  weight_ += weight;
}

DemandForecast Mixture::result() const {
  DemandForecast mixed{.mean_use = mean_use_ / weight_, .device_share = device_share_ / weight_};
  for (std::size_t hour = 0; hour <= kPresentHour; ++hour) {
    const float mean = use_[hour] / weight_;
    set_hour(mixed, hour, mean, (squares_[hour] / weight_) - (mean * mean));
  }
  return mixed;
}

}  // namespace berth::demand

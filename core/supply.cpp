#include "core/supply.h"

#include "core/column.h"

namespace berth {
namespace {

// To a multiple of 2^-19, of which a float holds every sum up to 32.
inline float rounded_share(float value) {
  constexpr float kShift = 16;
  return (value + kShift) - kShift;
}

BERTH_VECTORISED void add_shares(Hourly<float>& __restrict sum, const Hourly<std::uint8_t>& __restrict packed,
                                 float factor, float sign) {
  for (std::size_t hour = 0; hour < kForecastHours; ++hour)
    sum[hour] += sign * rounded_share(factor * unpack_share(packed[hour]));
}

BERTH_VECTORISED float greatest_hour(const Hourly<float>& values) {
  constexpr std::size_t kLanes = 16;
  std::array<float, kLanes> lanes{};
  for (std::size_t first = 0; first < kForecastHours; first += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = std::max(lanes[lane], values[first + lane]);
  }
  return std::ranges::max(lanes);
}

}  // namespace

void SupplyLoad::Sums::add(const SupplyForecast& forecast, float capacity, float sign) {
  constexpr float kGreatestShare = 4;
  const float factor = std::min(forecast.scale / capacity, kGreatestShare);
  add_shares(mean, forecast.use, factor, sign);
  add_shares(variance, forecast.variance, factor * factor, sign);
}

void SupplyLoad::add(const SupplyForecast& forecast, float sign) {
  if (capacity <= 0) return;
  if (!sums) sums = Cow(Sums());
  sums.edit().add(forecast, capacity, sign);
  measured += static_cast<int>(sign);
  peak = greatest_hour(sums->mean);
  widest = std::sqrt(greatest_hour(sums->variance));
}

}  // namespace berth

// From past hours to the hours that the next day may be like.
#pragma once

#include <optional>

#include "core/demand.h"
#include "models/demand/profile.h"

namespace berth::demand {

// A share of some CPUs, or an amount of a supply, that was wanted in one hour.
struct HourUse {
  float mean = 0;
  float variance = 0;
  int slots = 0;  // That it was measured in. With none it is unknown.
};

Timeline<HourUse> use_in(const Profile& profile);

// How much the past counts in a forecast. Each fleet's own history chooses among these; the first suits bursty VMs.
struct Weighting {
  float half_life_hours = 0;
  float present = 0;
};
inline constexpr std::array<Weighting, 4> kWeightings{{{48, 0.2F}, {24, 0.4F}, {12, 0.6F}, {168, 0.05F}}};

// Recent hours weigh most; then come the present, and the day that is a week before the next one.
Hourly<float> weights_at(std::int64_t hour, std::size_t weighting = 0);

// How far each weighting would have missed each of the last days, in squared cores.
struct Backtest {
  std::array<double, kWeightings.size()> errors{};
  std::int64_t days = 0;

  void add(const Timeline<HourUse>& past, float cpus, std::int64_t hour);
  void operator+=(const Backtest& other);
  // The first, unless another has done clearly better over enough days.
  [[nodiscard]] std::size_t best() const;
};

// Nothing if no hour is known. `weights` are those at `hour`.
std::optional<DemandForecast> forecast_from(const Timeline<HourUse>& past, std::int64_t hour,
                                            const Hourly<float>& weights);

// The same for amounts of memory or bytes; null if no hour is known.
Cow<SupplyForecast> supply_forecast_from(const Timeline<HourUse>& past, std::int64_t hour,
                                         const Hourly<float>& weights);

// Forecasts, of which an unknown one will come true.
class Mixture {
 public:
  void add(const DemandForecast& forecast, float weight = 1);
  [[nodiscard]] DemandForecast result() const;

 private:
  Hourly<float> use_{};
  Hourly<float> squares_{};
  float mean_use_ = 0;
  float device_share_ = 0;
  float weight_ = 0;
};

}  // namespace berth::demand

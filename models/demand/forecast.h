// From past hours to the hours that the next day may be like.
#pragma once

#include <optional>

#include "core/demand.h"
#include "models/demand/profile.h"

namespace berth::demand {

// A share of some CPUs that was wanted in one hour.
struct HourUse {
  float mean = 0;
  float variance = 0;
  int slots = 0;  // That it was measured in. With none it is unknown.
};

Timeline<HourUse> use_in(const Profile& profile);

// Recent hours weigh most; then come the present, and the day that is a week before the next one.
Hourly<float> weights_at(std::int64_t hour);

// Nothing if no hour is known. `weights` are those at `hour`.
std::optional<DemandForecast> forecast_from(const Timeline<HourUse>& past, std::int64_t hour,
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

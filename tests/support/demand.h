// Forecasts for test fleets.
#pragma once

#include <random>

#include "models/demand/forecast.h"
#include "tests/support/fleets.h"

namespace berth {

inline constexpr std::int64_t kTestHour = 500'000;

// `use_at` takes an hour of the day.
inline Cow<DemandForecast> daily_forecast(const std::function<float(std::size_t)>& use_at, bool is_own = true) {
  DemandForecast forecast{.is_own = is_own};
  const auto weights = demand::weights_at(kTestHour);
  for (std::size_t hour = 0; hour <= kPresentHour; ++hour) {
    forecast.use[hour] = pack_share(use_at(hour % 24));
    forecast.mean_use += weights[hour] * unpack_share(forecast.use[hour]);
  }
  return Cow(forecast);
}

inline Cow<DemandForecast> steady_forecast(float use, bool is_own = true) {
  return daily_forecast([use](std::size_t /*hour*/) { return use; }, is_own);
}

inline Cow<DemandForecast> random_forecast(std::mt19937& random, bool is_own = true) {
  std::uniform_real_distribution<float> share;
  const float height = share(random);
  return daily_forecast([&](std::size_t /*hour*/) { return height * share(random); }, is_own);
}

// Every workload with no forecast of its own is then taken to be like `typical`.
inline void set_typical(Fleet& fleet, const Cow<DemandForecast>& typical) {
  fleet.set_typical_demand(Cow(TypicalDemand{.weights = demand::weights_at(kTestHour), .by_vcpus = {{1, typical}}}));
}

inline Uuid add_measured(Fleet& fleet, std::string_view node, const TestWorkload& spec,
                         const Cow<DemandForecast>& forecast) {
  fleet.set_forecast(test_uuid(spec.name), forecast);
  return add_resident(fleet, node, spec);
}

inline TestNode dense_node(const std::string& name, std::int64_t cores) {
  return {
      .name = name, .memory_mb = 1 << 20, .inventories = {{.resource = kVcpu, .total = cores, .allocation_ratio = 16}}};
}

}  // namespace berth

// The CPU time that workloads are expected to want. It is derived from their samples, and never stored.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <map>

#include "core/cow.h"
#include "core/symbol.h"

namespace berth {

// A forecast is a weighted set of hours that the next day may be like: each hour of the week, and the present.
// Workloads that were busy in the same hours add up in the same hours, which a mean and a percentile cannot show.
inline constexpr std::size_t kHoursInWeek = 168;
inline constexpr std::size_t kPresentHour = kHoursInWeek;
inline constexpr std::size_t kForecastHours = 176;  // Whole vectors; the rest have no weight.

template <typename T>
using Hourly = std::array<T, kForecastHours>;

// A share in a byte. Most workloads are nearly idle, so the steps are finest near 0.
inline std::uint8_t pack_share(float share) {
  return static_cast<std::uint8_t>((255 * std::sqrt(share > 0 ? std::min(share, 1.0F) : 0)) + 0.5F);
}
inline float unpack_share(std::uint8_t packed) {
  return static_cast<float>(packed) * static_cast<float>(packed) * (1.0F / (255 * 255));
}

// What a workload wants, as shares of its CPUs, so that it holds through a resize.
struct DemandForecast {
  Hourly<std::uint8_t> use{};       // Packed.
  Hourly<std::uint8_t> variance{};  // Of the use, packed.
  float mean_use = 0;
  float device_share = 0;  // Of its host's memory bandwidth, disk or network, whichever is greatest.
  bool is_own = false;     // From the workload's own samples, rather than from others like it.

  bool operator==(const DemandForecast&) const = default;
};

// What a workload with no forecast of its own is taken to want.
struct TypicalDemand {
  Hourly<float> weights{};  // They sum to 1.
  std::map<Symbol, Cow<DemandForecast>> by_class;
  std::map<std::pair<Symbol, std::int64_t>, Cow<DemandForecast>> by_project_and_size;
  std::map<Symbol, Cow<DemandForecast>> by_project;
  std::map<std::int64_t, Cow<DemandForecast>> by_size;  // Never empty.

  // From the first of the above that knows it. The nearest size serves.
  [[nodiscard]] const Cow<DemandForecast>& like(const Symbol& workload_class, const Symbol& project,
                                                std::int64_t vcpus) const;
};

// How many threads want a core, hour by hour. Terms are rounded so that sums are exact, in any order.
struct Runnable {
  Hourly<float> mean{};
  Hourly<float> variance{};
  float average = 0;  // Over the hours.
  float threads = 0;  // The most that can be runnable at once.

  // A workload that leaves is added with `sign` -1.
  void add(const DemandForecast& forecast, float cpus, float sign = 1);
};

}  // namespace berth

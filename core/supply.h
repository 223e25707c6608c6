// Memory, a link and a disk: what a node has beside its cores, and how much of each is wanted hour by hour.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/cow.h"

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
  return static_cast<std::uint8_t>(std::lrint(255 * std::sqrt(share > 0 ? std::min(share, 1.0F) : 0)));
}
inline float unpack_share(std::uint8_t packed) {
  return static_cast<float>(packed) * static_cast<float>(packed) * (1.0F / (255 * 255));
}

// Memory is in megabytes, and the other two are in bytes a second.
enum Supply : std::uint8_t { kMemorySupply, kNetworkSupply, kDiskSupply };
inline constexpr std::array<Supply, 3> kSupplies{kMemorySupply, kNetworkSupply, kDiskSupply};
inline constexpr std::array<std::string_view, 3> kSupplyNames{"memory", "network", "disk"};

template <typename T>
using BySupply = std::array<T, kSupplies.size()>;

// A workload without samples of its memory is taken to touch this much of what it claims.
inline constexpr float kGuessedMemoryShare = 0.8F;

struct SupplyForecast {
  Hourly<std::uint8_t> use{};       // A packed share of `scale`.
  Hourly<std::uint8_t> variance{};  // A packed share of its square.
  float scale = 0;
  float mean = 0;

  [[nodiscard]] float at(std::size_t hour) const { return scale * unpack_share(use[hour]); }
};

// What is wanted of one of a node's supplies, in shares of its capacity. Terms are rounded so that sums are exact, in
// any order.
struct SupplyLoad {
  struct Sums {
    Hourly<float> mean{};
    Hourly<float> variance{};

    // One that leaves is added with `sign` -1.
    void add(const SupplyForecast& forecast, float capacity, float sign = 1);
  };

  float capacity = 0;  // 0 if it is not known.
  int measured = 0;    // How many forecasts `sums` has.
  Cow<Sums> sums;
  float peak = 0;      // The greatest of the means.
  float widest = 0;    // The greatest of the deviations.
  double guessed = 0;  // The amount that residents without a forecast are taken to want.

  [[nodiscard]] bool is_known() const { return measured > 0; }
  void add(const SupplyForecast& forecast, float sign = 1);
};

}  // namespace berth

// What an operator has declared about a class of workloads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/symbol.h"

namespace berth {

// IADA's five contended resources and four levels (Meyer et al., 2022).
inline constexpr std::array<std::string_view, 5> kPressureNames{"cpu", "memory", "disk", "cache", "network"};
inline constexpr std::array<std::string_view, 4> kLevelNames{"absent", "low", "moderate", "high"};
enum class Level : std::uint8_t { kAbsent, kLow, kModerate, kHigh };
using Levels = std::array<Level, kPressureNames.size()>;

// Slowdown by resource and level. The defaults are those of the IADA authors' simulator.
struct DegradationIndexes {
  std::array<std::array<float, kLevelNames.size()>, kPressureNames.size()> values{{
      {1, 1.05F, 1.17F, 1.38F},
      {1, 1.10F, 1.67F, 1.79F},
      {1, 1.21F, 1.92F, 2.31F},
      {1, 1.12F, 1.24F, 1.32F},
      {1, 1.13F, 1.43F, 1.62F},
  }};

  [[nodiscard]] float of(const Levels& levels, std::size_t resource) const {
    return values[resource][static_cast<std::size_t>(levels[resource])];
  }
};

struct QoePoint {
  float slowdown = 1;
  float qoe = 0;

  bool operator==(const QoePoint&) const = default;
};

struct WorkloadClass {
  Symbol name;
  std::optional<Levels> levels;
  std::vector<QoePoint> qoe_curve;   // By rising slowdown; empty if there is none.
  float min_qoe = 0;                 // The objective; 0 means none.
  bool lower_qoe_is_better = false;  // As for a latency. Objectives are then upper bounds.

  bool operator==(const WorkloadClass&) const = default;
};

// Null if there are none of either kind.
inline const Levels* levels_in_force(const std::optional<Levels>& measured, const WorkloadClass* declared) {
  if (measured) return &*measured;
  return declared != nullptr && declared->levels ? &*declared->levels : nullptr;
}

}  // namespace berth

// From IADA's seven metrics to the use of its five resources, and from there to levels by fixed thresholds.
#pragma once

#include <span>

#include "core/metric_names.h"
#include "core/workload_class.h"

namespace berth::iada {

inline constexpr std::size_t kResources = kPressureNames.size();

using Reading = std::span<const float>;     // In the order of kIadaMetrics.
using Use = std::array<float, kResources>;  // Per cent, in the order of kPressureNames; NaN if not measured.
using Steps = std::array<float, 3>;         // Where low, moderate and high begin.

// A saturating disk job shows about 30 in `blk`, and an idle process keeps a quarter of the cache.
inline constexpr std::array<Steps, kResources> kThresholds{{
    {5, 30, 70},
    {5, 20, 50},
    {4, 12, 25},
    {25, 45, 60},
    {5, 25, 60},
}};

// A process that hardly runs makes few references, so its miss rate is erratic and harms nobody.
float telling_miss_rate(float miss_rate, float cpu);

Use use_of(Reading metrics);
Level level_of(float use, const Steps& steps);
// The resource that is nearest to, or furthest beyond, its high level. The CPU if nothing is in use.
std::size_t busiest_resource(const Use& use);

}  // namespace berth::iada

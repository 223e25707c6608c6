#include "models/iada/thresholds.h"

#include <algorithm>
#include <cmath>

namespace berth::iada {
namespace {

enum Column : std::uint8_t { kNetp, kNets, kBlk, kMbw, kLlcmr, kLlcocc, kCpu };
constexpr float kFullyActiveCpu = 60;

}  // namespace

float telling_miss_rate(float miss_rate, float cpu) {
  return std::isnan(cpu) ? miss_rate : miss_rate * std::clamp(cpu / kFullyActiveCpu, 0.0F, 1.0F);
}

Use use_of(Reading metrics) {
  return {metrics[kCpu], metrics[kMbw], metrics[kBlk],
          std::fmax(metrics[kLlcocc], telling_miss_rate(metrics[kLlcmr], metrics[kCpu])),
          std::fmax(metrics[kNetp], metrics[kNets])};
}

Level level_of(float use, const Steps& steps) {
  return static_cast<Level>(std::ranges::count_if(steps, [use](float step) { return use >= step; }));
}

std::size_t busiest_resource(const Use& use) {
  std::size_t busiest = 0;
  float most = 0;
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    const auto [low, moderate, high] = kThresholds[resource];
    // Any work fills the cache, so only what is well beyond the usual points at the cache itself.
    const float share = (use[resource] - (kPressureNames[resource] == "cache" ? high : 0)) / high;
    if (share > most) {
      most = share;
      busiest = resource;
    }
  }
  return busiest;
}

}  // namespace berth::iada

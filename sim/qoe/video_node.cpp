#include "sim/qoe/video_node.h"

#include <algorithm>
#include <cmath>

namespace berth::sim {
namespace {

// The lowest and the highest use. The paper states disk and network in bytes, so those two are guesses.
constexpr std::array<std::pair<Usage, Usage>, kWorkerKinds + 1> kExtraLoads{{
    {{50, 10, 50, 0}, {90, 90, 90, 0}},
    {{50, 10, 0, 0}, {55, 15, 0, 0}},
    {{10, 20, 0, 40}, {90, 25, 0, 60}},
    {{0, 0, 0, 0}, {100, 100, 100, 100}},
}};
constexpr Usage kStreamUse{4, 3, 1, 5};
constexpr double kMeanPhaseSeconds = 30;

}  // namespace

void VideoNode::step(std::size_t kind, std::int64_t streams) {
  std::uniform_real_distribution<double> share;
  std::normal_distribution<double> jitter(0, 1.5);
  for (std::size_t at = 0; at < usage_.size(); ++at) {
    if (age_ == 0 || share(random_) < 1 / kMeanPhaseSeconds) goal_[at] = share(random_);
    level_[at] = std::lerp(level_[at], goal_[at], age_ == 0 ? 1 : 0.3);
    const double other = std::lerp(kExtraLoads[kind].first[at], kExtraLoads[kind].second[at], level_[at]);
    usage_[at] = std::clamp(other + (static_cast<double>(streams) * kStreamUse[at]) + jitter(random_), 0.0, 100.0);
  }
  ++age_;
}

double VideoNode::steady_qoe() const {
  const auto above = [this](std::size_t metric, double knee) {
    return std::max(usage_[metric] - knee, 0.0) / (100 - knee);
  };
  const double lost = (3 * std::pow(above(0, 60), 2)) + (1.5 * above(1, 50)) + (3 * above(2, 20)) + above(3, 40);
  return std::max(5 - lost, 1.0);
}

}  // namespace berth::sim

// One simulated viewing under one policy, through the service's own scheduler, forecaster and rescheduler.
#pragma once

#include <array>
#include <string>

#include "service/scheduler/chain.h"

namespace berth::sim {

enum class VideoPolicy : std::uint8_t { kLeastAllocated, kKcssMax, kKcssMin, kQoe, kQoeRescheduled };
inline constexpr std::array<std::string_view, 5> kVideoPolicyNames{"least-allocated", "KCSS max", "KCSS min",
                                                                   "QoE scheduler", "QoE rescheduler"};

struct ViewingSetup {
  std::string model_file;
  std::shared_ptr<const Chain> spreading;
  std::shared_ptr<const Chain> by_qoe;
  std::int64_t nodes = 0;
  std::int64_t added_containers = 0;  // Beside one on each node of the first kind.
  std::int64_t viewers = 0;           // If any, an autoscaler adds containers for them. Else each container has one.
  double viewers_per_container = 0;   // The autoscaler's target.
  std::int64_t duration_s = 0;
  std::int64_t shift_s = 0;  // How often the extra loads pass on to the next node; 0 for never.
  std::int64_t patience_s = 0;
  std::int64_t start_s = 0;  // Until a new copy serves.
  std::int64_t cool_down_s = 0;
  float objective = 0;
};

struct Viewing {
  double mean_qoe = 0;
  double share_below = 0;  // Of viewers' time.
  double moves = 0;
};

// CSV of one container's QoE on a node that passes through every load.
std::string video_training_csv(std::int64_t seconds, std::uint64_t seed);
// The same seed gives every policy the same loads and arrivals.
Viewing run_viewing(const ViewingSetup& setup, VideoPolicy policy, std::uint64_t seed);

}  // namespace berth::sim

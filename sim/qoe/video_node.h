// A made-up node that serves video beside other work, with the extra loads of the QoE paper's Table III.
#pragma once

#include <array>
#include <random>
#include <string_view>

namespace berth::sim {

inline constexpr std::array<std::string_view, 4> kVideoMetrics{"cpu", "memory", "disk", "network"};
using Usage = std::array<double, kVideoMetrics.size()>;  // Per cent.

// The paper's three workers; the last kind wanders over every load, to gather training data.
inline constexpr std::size_t kWorkerKinds = 3;
inline constexpr std::size_t kTrainingKind = kWorkerKinds;

class VideoNode {
 public:
  explicit VideoNode(std::uint64_t seed) : random_(seed) {}

  // A second passes. The other work takes the same course whatever the number of streams.
  void step(std::size_t kind, std::int64_t streams);
  [[nodiscard]] const Usage& usage() const { return usage_; }
  // The opinion score that viewers tend to while the node stays as it is.
  [[nodiscard]] double steady_qoe() const;

 private:
  std::mt19937_64 random_;
  Usage level_{};  // Each from 0 to 1, within the kind's range.
  Usage goal_{};
  Usage usage_{};
  std::int64_t age_ = 0;
};

// A player's buffer hides a change for some seconds.
inline double after_a_second(double qoe, double steady_qoe) { return qoe + ((steady_qoe - qoe) / 8); }

}  // namespace berth::sim

// Boost's models (Fernández-Cerero and others, section 4): for each way to schedule, the logarithm of a job's time.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string_view>

#include "models/ml/boosted_trees.h"

namespace berth {

enum class Way : std::uint8_t { kPessimistic, kOptimistic };
inline constexpr std::array kWays{Way::kPessimistic, Way::kOptimistic};

constexpr std::string_view way_name(Way way) { return way == Way::kPessimistic ? "pessimistic" : "optimistic"; }
constexpr Way other_way(Way way) { return way == Way::kPessimistic ? Way::kOptimistic : Way::kPessimistic; }

template <typename T>
struct PerWay {
  std::array<T, kWays.size()> values{};

  T& operator[](Way way) { return values[static_cast<std::size_t>(way)]; }
  const T& operator[](Way way) const { return values[static_cast<std::size_t>(way)]; }
};

// The paper finds that a window of three earlier jobs is enough. Selector::features lists the columns.
inline constexpr std::size_t kEarlierJobs = 3;
using JobFeatures = std::array<float, 5 + (6 * kEarlierJobs)>;

struct JobRecord {
  JobFeatures features{};
  float log_seconds = 0;
};

// One way's jobs, oldest first, shelved by how crowded the scheduler was, so that a rush does not push out the calm.
using WayHistory = std::array<std::deque<JobRecord>, 4>;

struct WayModel {
  BoostedTrees trees;
  double r_squared = 0;  // On the newest fifth of each bucket, which it did not train on.
  // The same error against the spread of both ways' times. A way whose time is steady has no spread of its own to
  // explain, yet it is well predicted.
  double joint_r_squared = 0;
  // Over all its jobs, for when the features explain too little.
  double mean = 0;
  double mean_error = 0;
};

using WayModels = PerWay<WayModel>;

// Nothing until both ways have enough history. Throws Error.
std::optional<WayModels> train_way_models(const PerWay<WayHistory>& history);

}  // namespace berth

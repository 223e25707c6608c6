#include "core/core_wait.h"

#include "core/column.h"

namespace berth {
namespace {

constexpr float kLeastVariance = 1e-8F;
constexpr float kFarthestTail = 6;
constexpr float kTangentVariance = 4;
// The eighth root of the normal loss function E[(Z - z)+], for z from 0 to 6: a least-squares fit, within 2e-5 of it.
// Unlike erfc and exp, it vectorises.
constexpr std::array<float, 7> kLossRoot{0.89148478F,   -0.13974824F,    -0.020404908F, 0.00031647907F,
                                         0.0015474812F, -0.00022810328F, 9.4048411e-06F};

struct NormalTail {
  float deviation;
  float z;     // How many deviations lie between the mean and the cores.
  float root;  // Of the loss.
};

[[gnu::always_inline]] inline NormalTail normal_tail(float mean, float variance, float cores) {
  const float deviation = std::sqrt(variance > kLeastVariance ? variance : kLeastVariance);
  const float distance = std::abs(mean - cores) / deviation;
  const float z = distance < kFarthestTail ? distance : kFarthestTail;
  const auto& c = kLossRoot;
  const float root = c[0] + (z * (c[1] + (z * (c[2] + (z * (c[3] + (z * (c[4] + (z * (c[5] + (z * c[6])))))))))));
  return {deviation, z, distance < kFarthestTail ? root : 0};
}

[[gnu::always_inline]] inline float wait_in_hour(float mean, float variance, float cores) {
  const NormalTail tail = normal_tail(mean, variance, cores);
  const float fourth = (tail.root * tail.root) * (tail.root * tail.root);
  return (mean > cores ? mean - cores : 0) + (tail.deviation * fourth * fourth);
}

// In lanes, since the compiler may not reorder a sum of floats.
[[gnu::always_inline]] inline float sum_of_products(const Hourly<float>& a, const Hourly<float>& b) {
  constexpr std::size_t kLanes = 16;
  std::array<float, kLanes> sums{};
  for (std::size_t first = 0; first < kForecastHours; first += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[first + lane] * b[first + lane];
  }
  float sum = 0;
  for (const float lane : sums) sum += lane;
  return sum;
}

}  // namespace

float expected_wait(float mean, float variance, float cores) { return wait_in_hour(mean, variance, cores); }

BERTH_VECTORISED Hourly<float> expected_beyond(const Hourly<float>& mean, const Hourly<float>& variance, float limit) {
  Hourly<float> beyond;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour)
    beyond[hour] = wait_in_hour(mean[hour], variance[hour], limit);
  return beyond;
}

BERTH_VECTORISED float weighted_sum(const Hourly<float>& values, const Hourly<float>& weights) {
  return sum_of_products(values, weights);
}

BERTH_VECTORISED float expected_wait(const Runnable& runnable, const Runnable& joining, const Hourly<float>& weights,
                                     float cores) {
  const float most = greatest_waiting_share(runnable.threads + joining.threads, cores);
  if (most == 0 || cores <= 0) return 0;
  const float per_core = 1 / cores;
  Hourly<float> waits;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float wait =
        wait_in_hour(runnable.mean[hour] + joining.mean[hour], runnable.variance[hour] + joining.variance[hour], cores);
    // Each core that is wanted counts its excess, which in a full hour is wait / cores. The plain wait would be the
    // same however the work is shared out between overloaded nodes.
    waits[hour] = wait * (1 + (wait * per_core));
  }
  return std::min(sum_of_products(waits, weights), most / (1 - most) * (runnable.average + joining.average));
}

BERTH_VECTORISED Hourly<float> waiting_shares(const Runnable& runnable, const Runnable& joining, float cores) {
  constexpr float kLeastMean = 1e-6F;
  const float most = greatest_waiting_share(runnable.threads + joining.threads, cores);
  Hourly<float> shares{};
  if (most == 0) return shares;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float mean = runnable.mean[hour] + joining.mean[hour];
    const float wait = wait_in_hour(mean, runnable.variance[hour] + joining.variance[hour], cores);
    const float share = wait / (mean > kLeastMean ? mean : kLeastMean);
    shares[hour] = share < most ? share : most;
  }
  return shares;
}

BERTH_VECTORISED WaitTangent wait_tangent(const Runnable& runnable, const Hourly<float>& weights, float cores) {
  if (runnable.threads <= cores) return {};
  Hourly<float> per_core;
  Hourly<float> per_variance;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const auto [deviation, z, root] = normal_tail(runnable.mean[hour], runnable.variance[hour], cores);
    const auto& c = kLossRoot;
    const float root_slope =
        c[1] + (z * ((2 * c[2]) + (z * ((3 * c[3]) + (z * ((4 * c[4]) + (z * ((5 * c[5]) + (z * 6 * c[6])))))))));
    const float seventh = (root * root * root) * (root * root * root) * root;
    const float beyond = -8 * seventh * root_slope;
    const float density = (seventh * root) + (z * beyond);
    per_core[hour] = runnable.mean[hour] > cores ? 1 - beyond : beyond;
    per_variance[hour] = density / (deviation + std::sqrt((deviation * deviation) + kTangentVariance));
  }
  static const Runnable nobody;
  return {expected_wait(runnable, nobody, weights, cores), sum_of_products(per_core, weights),
          sum_of_products(per_variance, weights)};
}

float tangent_variance(float variance) { return std::min(variance, std::sqrt(variance * kTangentVariance)); }

}  // namespace berth

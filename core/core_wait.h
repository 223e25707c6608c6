// Waiting for a core. With N threads runnable, (N - cores)+ of them wait, and N is taken to be normal.
//
// It is here rather than in models/ because the fleet keeps each node's wait up to date as workloads come and go.
#pragma once

#include "core/demand.h"

namespace berth {

// E[(N - cores)+], for one hour.
float expected_wait(float mean, float variance, float cores);

// E[(N - limit)+] for each hour.
Hourly<float> expected_beyond(const Hourly<float>& mean, const Hourly<float>& variance, float limit);

// Over all hours, with the threads of `joining` too: the cores wanted, times their excess slowdown. That is the wait
// itself where little waits, and more on a full node.
float expected_wait(const Runnable& runnable, const Runnable& joining, const Hourly<float>& weights, float cores);

// The share of wanted CPU time that is spent waiting, in each hour.
Hourly<float> waiting_shares(const Runnable& runnable, const Runnable& joining, float cores);

// The share that waits if threads are only ever runnable all at once. Nothing waits more, whatever a normal N says.
inline float greatest_waiting_share(float threads, float cores) { return threads > cores ? 1 - (cores / threads) : 0; }

// A node's wait, and the tangent below it: the wait is convex in N's mean and deviation.
struct WaitTangent {
  float wait = 0;
  float per_core = 0;      // For each core that joins in every hour.
  float per_variance = 0;  // For each unit of `tangent_variance` that does.
};
WaitTangent wait_tangent(const Runnable& runnable, const Hourly<float>& weights, float cores);
// The deviation grows more slowly than the variance, so a large variance counts for less.
float tangent_variance(float variance);

float weighted_sum(const Hourly<float>& values, const Hourly<float>& weights);

}  // namespace berth

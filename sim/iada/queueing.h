// Response times on a host whose applications queue for its processors, memory bandwidth, disk and network.
#pragma once

#include <cmath>

#include "models/iada/thresholds.h"

namespace berth::sim {

// Of kPressureNames. Nothing queues for the cache.
inline constexpr std::array<std::size_t, 4> kQueuedResources{0, 1, 2, 4};

// The mean time in an M/M/1 queue that holds up to `limit` requests, over the time of one that finds it empty.
inline double queueing_stretch(double load, double limit) {
  if (std::abs(load - 1) < 1e-6) return (limit + 1) / 2;
  // A request that gets in finds n others with a chance in proportion to load^n.
  return (1 / (1 - load)) - (limit / (std::pow(load, -limit) - 1));
}

inline double queued_use(const iada::Use& use) {
  double sum = 0;
  for (const std::size_t resource : kQueuedResources) sum += use.at(resource);
  return sum;
}

// A request's work falls on the resources as its application's use does. On an idle host this is 1.
inline double response_time(const iada::Use& own, const iada::Use& host, double limit) {
  double time = 0;
  for (const std::size_t resource : kQueuedResources)
    time += own.at(resource) * queueing_stretch(host.at(resource) / 100, limit);
  return time > 0 ? time / queued_use(own) : 1;
}

}  // namespace berth::sim

// How many requests a second each client may send.
#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>

namespace berth {

// A bucket for each client, kept as the time at which it will be full again. Safe on any thread.
class RateLimiter {
 public:
  // Counts a request and returns 0, or else returns the seconds after which one would pass.
  double admit(const std::string& client, double now, double per_second, double burst) {
    const std::scoped_lock lock(mutex_);
    if (full_at_.size() >= sweep_at_) {
      std::erase_if(full_at_, [now](const auto& entry) { return entry.second <= now; });
      sweep_at_ = kFewClients + (2 * full_at_.size());
    }
    double& full_at = full_at_[client];
    const double debt = std::max(full_at - now, 0.0);
    if (const double wait = debt - ((burst - 1) / per_second); wait > 0) return wait;
    full_at = now + debt + (1 / per_second);
    return 0;
  }

 private:
  static constexpr std::size_t kFewClients = 1024;

  std::mutex mutex_;
  std::unordered_map<std::string, double> full_at_;
  std::size_t sweep_at_ = kFewClients;
};

}  // namespace berth

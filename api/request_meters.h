// Counts and times the answers, by route and status.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "base/metrics.h"

namespace berth {

// Safe on any thread.
class RequestMeters {
 public:
  explicit RequestMeters(Metrics& metrics) : metrics_(&metrics) {}

  // `pattern` must be a route's own, so that callers cannot make new series.
  void count(std::string_view method, std::string_view pattern, int status, double seconds) {
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = series_.try_emplace({method.data(), pattern.data(), status});
    if (is_new) {
      Metrics::Labels labels{{"method", std::string(method)}, {"route", std::string(pattern)}};
      found->second.second = metrics_->timer("request_duration_seconds", "Time to answer a request.", labels);
      labels["status"] = std::to_string(status);
      found->second.first = metrics_->counter("requests_total", "Requests answered.", labels);
    }
    found->second.first.add();
    found->second.second.observe(seconds);
  }

 private:
  Metrics* metrics_;
  std::mutex mutex_;
  std::map<std::tuple<const char*, const char*, int>, std::pair<Metrics::Counter, Metrics::Timer>> series_;
};

}  // namespace berth

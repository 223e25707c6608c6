// Range queries to a Prometheus server.
#pragma once

#include <map>
#include <stdexcept>

#include "base/metrics.h"
#include "core/provider.h"
#include "http/client.h"
#include "service/config/prometheus.h"

// Not `prometheus`, which is the namespace of the library behind berth's own metrics.
namespace berth::prom {

inline constexpr Timestamp kStepSeconds = 300;
inline constexpr Timestamp kHourSeconds = 3600;

// Evenly spaced times, both ends included.
struct TimeRange {
  Timestamp first = 0;
  Timestamp last = 0;
  Timestamp step = kStepSeconds;

  [[nodiscard]] std::int64_t points() const { return ((last - first) / step) + 1; }
};

using SeriesLabels = std::map<std::string, std::string, std::less<>>;

struct RangeSeries {
  SeriesLabels labels;
  std::vector<std::pair<Timestamp, double>> points;  // Finite, and at times of the range.
};

// Prometheus gave no answer, or one that cannot be used. `what()` holds no secret.
class ReadFailure : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// For one thread. The configuration must outlive it.
class RangeClient {
 public:
  RangeClient(const PrometheusConfig& config, Metrics& metrics, std::stop_token stop);

  // A range that is too much for one reply is asked for in pieces, and `take` gets each. `name` is for messages. Throws
  // ReadFailure.
  void query(const std::string& name, const std::string& text, const TimeRange& range,
             const std::function<void(std::vector<RangeSeries>&)>& take);

 private:
  struct Reply {
    std::vector<RangeSeries> series;
    std::string excess;  // Why the range was too much; empty if it was not.
    std::size_t bytes = 0;
  };
  // What a query's replies were found to hold.
  struct Appetite {
    std::int64_t points = 11'000;  // Prometheus's own limit for a series.
    int replies = 0;
  };

  [[nodiscard]] http::Response send(const std::string& text, const TimeRange& range);
  Reply ask(const std::string& name, const std::string& text, const TimeRange& range);
  [[nodiscard]] std::string shown(std::string_view words) const;

  const PrometheusConfig* config_;
  std::stop_token stop_;
  Metrics::Counter queries_;
  std::string credential_;    // Of the latest request.
  std::string spare_buffer_;  // A long reply is followed by more, and fresh memory is slow to map.
  std::map<std::string, Appetite> appetites_;
  bool has_warned_ = false;
};

}  // namespace berth::prom

#pragma once

#include <string>

#include "base/dates.h"
#include "base/options.h"
#include "base/symbol.h"
#include "base/timestamp.h"

namespace berth {

struct WebhookConfig {
  std::string url;  // Empty: plans are only advice.
  std::string secret;
  std::string ca_file;
  std::int64_t attempts = 0;
  double first_pause_seconds = 0;  // It doubles after each failure.
};

struct RebalancerConfig {
  double interval_seconds = 0;  // 0 means no timer.
  double trigger_spacing_seconds = 0;
  std::string chain;
  std::size_t max_moves = 0;
  double min_gain = 0;
  WebhookConfig webhook;
  std::string goal;
  double max_slowdown = 0;
  std::optional<Symbol> survive;       // As in PlanRequest.
  std::size_t max_moves_per_hour = 0;  // 0 means no limit.
  // Seconds of the day in `timezone`, from and until. One that ends before it starts runs past midnight.
  std::vector<std::pair<Timestamp, Timestamp>> quiet_hours;
  TimeZone timezone;

  [[nodiscard]] bool is_quiet(Timestamp time) const;
};

RebalancerConfig read_rebalancer(Options& options);

}  // namespace berth

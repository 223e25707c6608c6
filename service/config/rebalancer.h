#pragma once

#include <string>

#include "base/options.h"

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
};

RebalancerConfig read_rebalancer(Options& options);

}  // namespace berth

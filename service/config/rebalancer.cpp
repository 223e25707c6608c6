#include "service/config/rebalancer.h"

#include "base/text.h"
#include "service/planner/plan.h"

namespace berth {

RebalancerConfig read_rebalancer(Options& options) {
  const PlanRequest defaults;
  RebalancerConfig config{.interval_seconds = options.number("interval", {0, 0, 1e8}),
                          .trigger_spacing_seconds = options.number("trigger_spacing", {2, 0, 1e8}),
                          .chain = lower(options.text("chain", "default")),
                          .max_moves = static_cast<std::size_t>(options.integer(
                              "max_moves", {static_cast<double>(defaults.max_moves), 0, kMaxPlanMoves})),
                          .min_gain = options.number("min_gain", {defaults.min_gain, 0, 1e9}),
                          .webhook = {.url = options.text("webhook_url"),
                                      .secret = options.secret("webhook_secret"),
                                      .ca_file = options.text("webhook_ca_file"),
                                      .attempts = options.integer("webhook_attempts", {5, 1, 12}),
                                      .first_pause_seconds = options.number("webhook_pause", {1, 0, 3600})}};
  const std::string& url = config.webhook.url;
  if (url.empty()) return config;
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    options.reject("webhook_url", "it must start with http:// or https://");
  if (config.webhook.secret.empty())
    options.reject("webhook_url", "it needs a webhook_secret, with which plans are signed");
  return config;
}

}  // namespace berth

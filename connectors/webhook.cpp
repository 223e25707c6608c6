#include "connectors/webhook.h"

#include "base/clock.h"
#include "base/digest.h"
#include "http/client.h"

namespace berth {

void post_to_webhook(const WebhookConfig& webhook, const StoredPlan& plan) {
  const auto path = webhook.url.find_first_of("/?", webhook.url.find("//") + 2);
  std::string target = path == std::string::npos ? "" : webhook.url.substr(path);
  if (!target.starts_with('/')) target.insert(0, "/");
  const std::string body = plan_json(plan);
  // The time is signed too, so that a receiver can refuse a replay.
  const std::string time = std::to_string(unix_time());
  const http::Headers headers{{"content-type", "application/json"},
                              {"x-berth-timestamp", time},
                              {"x-berth-signature", "sha256=" + hmac_sha256_hex(webhook.secret, time + '.' + body)}};
  http::Client client(webhook.url.substr(0, path), {.timeout = std::chrono::seconds(5), .ca_file = webhook.ca_file});
  const int status = client.send({"POST", target, headers, body}).status;
  if (status / 100 != 2) fail(Fault::kUnavailable, "it answered {}", status);
}

}  // namespace berth

// Posts the rebalancer's plans to the webhook, signed.
#include "base/clock.h"
#include "base/digest.h"
#include "http/client.h"
#include "http/url.h"
#include "service/plans/rebalancer.h"

namespace berth {
namespace {

void post_to_webhook(const WebhookConfig& webhook, const StoredPlan& plan) {
  const HttpUrl url = parse_http_url(webhook.url);
  const std::string target = url.query.empty() ? url.path : url.path + '?' + url.query;
  const std::string body = to_json_text(plan);
  // The time is signed too, so that a receiver can refuse a replay.
  const std::string time = std::to_string(unix_time());
  const http::Headers headers{{"content-type", "application/json"},
                              {"x-berth-timestamp", time},
                              {"x-berth-signature", "sha256=" + hmac_sha256_hex(webhook.secret, time + '.' + body)}};
  http::Client client(url.origin, {.timeout = std::chrono::seconds(5), .ca_file = webhook.ca_file});
  const int status = client.send({"POST", target, headers, body}).status;
  if (status / 100 != 2) fail(Fault::kUnavailable, "it answered {}", status);
}

struct Webhook {
  explicit Webhook(const JobContext& context) { context.jobs->get<Rebalancer>().send_by(post_to_webhook); }
};

const JobRegistration<Webhook> kWebhookRegistration;

}  // namespace

}  // namespace berth

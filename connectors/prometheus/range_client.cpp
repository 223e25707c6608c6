#include "connectors/prometheus/range_client.h"

#include <openssl/evp.h>

#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/secrecy.h"
#include "base/text.h"
#include "connectors/prometheus/range_reply.h"
#include "http/url.h"

namespace berth::prom {
namespace {

constexpr std::size_t kMaxRangeReplyBytes = std::size_t{32} << 20;
// After so many good replies, a query that had to be split tries twice the range again.
constexpr int kRepliesBeforeGrowth = 16;

std::string basic_credential(const PrometheusConfig& config) {
  const std::string plain = config.username + ':' + config.password;
  std::string encoded((plain.size() / 3 * 4) + 5, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(plain.data()), static_cast<int>(plain.size())));
  return encoded;
}

// The file is read for each request, so that a token can be replaced under a running server.
std::string current_credential(const PrometheusConfig& config) {
  if (!config.username.empty()) return basic_credential(config);
  return config.token_file.empty() ? config.token : std::string(trim(read_file(config.token_file)));
}

// Prometheus, VictoriaMetrics, Mimir and Thanos each word their many limits differently, and a proxy in front of them
// gives only a status. To take another failure for one of these costs a few requests, and no data.
bool asks_too_much(const http::Response& response) {
  if (response.status == 413 || response.status == 504 || response.status == 524) return true;
  if (response.status < 400 || response.status == 429) return false;
  const std::string words = lower(response.body);
  constexpr std::array kSigns{"too many", "too much",          "too big",   "too large", "exceed",
                              "limit",    "not enough memory", "more than", "timeout",   "timed out"};
  return words.starts_with('{') &&
         std::ranges::any_of(kSigns, [&](const char* sign) { return words.find(sign) != std::string::npos; });
}

// Thanos and Mimir warn of a store that did not answer, and VictoriaMetrics sets a flag. Prometheus's own warnings are
// about the query.
std::string why_partial(const Json& reply) {
  if (reply["isPartial"].is_true()) return "a storage node did not answer";
  for (const Json& warning : reply["warnings"].items()) {
    if (!warning.text().starts_with("PromQL ")) return warning.text();
  }
  return {};
}

std::string error_in(const http::Response& response) {
  try {
    if (std::string error = Json::parse(response.body)["error"].text(); !error.empty()) return error;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a proxy's answer is plain text.
  }
  return std::string(trim(response.body));
}

}  // namespace

RangeClient::RangeClient(const PrometheusConfig& config, Metrics& metrics, std::stop_token stop)
    : config_(&config),
      stop_(std::move(stop)),
      queries_(metrics.counter("prometheus_queries_total", "Queries sent to Prometheus.")) {}

// The server's own words, fit for the log.
std::string RangeClient::shown(std::string_view words) const {
  constexpr std::size_t kLongest = 300;
  const std::string text = hide_secret(hide_secret(std::string(words), credential_), config_->password);
  return is_utf8(text) && text.size() <= kLongest ? text : quote(text);
}

// On a connection of its own: a POST is not sent again if a kept one turns out to be closed.
http::Response RangeClient::send(const std::string& text, const TimeRange& range) {
  // Prometheus gives up first, and so tells a query that is too slow from a server that hangs.
  const double patience = 0.9 * config_->timeout_seconds;
  http::Request request{"POST",
                        "/api/v1/query_range",
                        {{"content-type", "application/x-www-form-urlencoded"}, {"user-agent", "berth"}},
                        fmt::format("query={}&start={}&end={}&step={}&timeout={:.3f}", percent_encode(text),
                                    range.first, range.last, range.step, patience)};
  if (!config_->tenant.empty()) request.headers.emplace_back("x-scope-orgid", config_->tenant);
  credential_ = current_credential(*config_);
  if (!credential_.empty()) {
    request.headers.emplace_back("authorization", (config_->username.empty() ? "Bearer " : "Basic ") + credential_);
  }
  http::Client client(config_->url,
                      {.timeout = std::chrono::milliseconds(std::llround(config_->timeout_seconds * 1000)),
                       .ca_file = config_->ca_file,
                       .stop = stop_});
  queries_.add();
  std::string body = std::move(spare_buffer_);
  body.clear();
  http::Response response = client.stream(request, [&](std::string_view piece) {
    body += piece;
    if (body.size() > kMaxRangeReplyBytes)
      fail(Fault::kTooLarge, "the reply exceeds {} MiB", kMaxRangeReplyBytes >> 20);
  });
  if (response.status == 200) response.body = std::move(body);
  return response;
}

RangeClient::Reply RangeClient::ask(const std::string& name, const std::string& text, const TimeRange& range) {
  http::Response response{.status = 0};
  try {
    response = send(text, range);
    if (asks_too_much(response))
      return {.excess = fmt::format("status {}: {}", response.status, shown(error_in(response)))};
    RangeReply whole(response.status == 200 ? std::string_view(response.body) : "{}", range);
    const Json& reply = whole.outline();
    if (reply["status"].text() != "success")
      throw ReadFailure(fmt::format("{} got status {}: {}", name, response.status, shown(error_in(response))));
    if (const std::string why = why_partial(reply); !why.empty())
      throw ReadFailure(fmt::format("{} got only a part of the data: {}", name, shown(why)));
    if (const auto& warnings = reply["warnings"].items(); !warnings.empty() && !std::exchange(has_warned_, true)) {
      log(LogLevel::kWarning, "Prometheus warns of {}: {}", name, shown(warnings.front().text()));
    }
    const std::size_t bytes = response.body.size();
    if (bytes > response.body.capacity() / 4) spare_buffer_ = std::move(response.body);
    return {.series = std::move(whole).matrix(), .bytes = bytes};
  } catch (const Error& error) {
    if (error.fault() == Fault::kTooLarge) return {.excess = error.what()};
    if (response.status == 0) throw ReadFailure(error.what());
    throw ReadFailure(fmt::format("{} got a bad reply: {}", name, shown(error.what())));
  }
}

void RangeClient::query(const std::string& name, const std::string& text, const TimeRange& range,
                        const std::function<void(std::vector<RangeSeries>&)>& take) {
  Appetite& appetite = appetites_[name];
  for (Timestamp first = range.first; first <= range.last;) {
    const TimeRange piece{first, std::min(range.last, first + ((appetite.points - 1) * range.step)), range.step};
    Reply reply = ask(name, text, piece);
    if (!reply.excess.empty()) {
      if (piece.points() == 1) {
        appetite = {};  // The range was not the cause.
        throw ReadFailure(fmt::format("{} is too much even for one point: {}", name, reply.excess));
      }
      appetite = {.points = piece.points() / 2};
      continue;
    }
    const bool has_room = 2 * reply.bytes * appetite.points < kMaxRangeReplyBytes * piece.points();
    if (++appetite.replies >= kRepliesBeforeGrowth && has_room)
      appetite = {.points = std::min(2 * appetite.points, Appetite().points)};
    take(reply.series);
    first = piece.last + range.step;
  }
}

}  // namespace berth::prom

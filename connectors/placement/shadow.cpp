#include "connectors/placement/shadow.h"

#include <future>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/placement/answers.h"
#include "http/client.h"
#include "http/url.h"

namespace berth::transfer {
namespace {

using http::Response;

constexpr unsigned kShadowReaders = 16;
constexpr std::size_t kMaxWaitingForwards = 1024;
constexpr std::string_view kForwardedMark = "x-berth-shadow";

bool only_reads(const http::Request& request) {
  return request.method == "GET" || request.method == "HEAD" || request.method == "OPTIONS";
}

// These describe one connection. Without accept-encoding, the answer comes in a form that can be compared.
void drop_hop_headers(http::Headers& headers) {
  static const std::vector<std::string_view> names{"host", "connection", "keep-alive", "upgrade",
                                                   "te",   "expect",     "date",       "accept-encoding"};
  std::erase_if(headers, [](const auto& header) { return std::ranges::find(names, header.first) != names.end(); });
}

Response forward_request(const ShadowConfig& config, http::Request request, std::size_t prefix) {
  thread_local std::optional<std::pair<ShadowConfig, http::Client>> connection;
  if (!connection || connection->first != config) {
    const std::chrono::milliseconds timeout(static_cast<std::int64_t>(config.timeout_seconds * 1000));
    connection.emplace(config, http::Client(config.url, {timeout, config.ca_file, config.insecure}));
  }
  request.target.erase(0, prefix);
  if (!request.target.starts_with('/')) request.target.insert(0, "/");
  drop_hop_headers(request.headers);
  request.headers.emplace_back(kForwardedMark, "1");
  Response response = connection->second.send(request);
  drop_hop_headers(response.headers);
  return response;
}

// Where the client left a new provider's UUID to the server, berth must take the one that Placement chose.
void adopt_uuid(http::Request& request, const Response& placement) {
  const std::string_view location = http::find_header(placement.headers, "location").value_or("");
  if (request.method != "POST" || location.find("/resource_providers/") == std::string_view::npos) return;
  Json body = Json::parse(request.body);
  auto* members = std::get_if<Json::Object>(&body.value());
  if (members == nullptr || body.find("uuid") != nullptr) return;
  members->emplace_back("uuid", Json(std::string(location.substr(location.rfind('/') + 1))));
  request.body = body.dump();
  for (auto& [name, value] : request.headers) {
    if (name == "content-length") value = std::to_string(request.body.size());
  }
}

// Takes `limit` out of the query, and says whether it was there.
bool remove_limit(std::string& target) {
  const auto mark = target.find('?');
  if (mark == std::string::npos) return false;
  auto parameters = split_list(target.substr(mark + 1), "&");
  if (std::erase_if(parameters, [](const auto& text) { return text.starts_with("limit="); }) == 0) return false;
  target = target.substr(0, mark + 1) + join(parameters, "&");
  return true;
}

}  // namespace

Shadow::Shadow(Service& service, Routes routes)
    : service_(&service),
      routes_(std::move(routes)),
      readers_("shadow reader", kShadowReaders, kMaxWaitingForwards),
      writer_("shadow writer", 1, kMaxWaitingForwards) {}

void Shadow::handle(http::Request request, http::Reply reply) {
  const auto config = service_->config();
  if (config->shadow.url.empty() || !routes_.is_placements(request)) {
    routes_.application->handle(std::move(request), std::move(reply));
    return;
  }
  if (http::find_header(request.headers, kForwardedMark)) {
    reply(routes_.unavailable("[shadow] url leads to a berth in shadow mode; it must name the old Placement."));
    return;
  }
  const std::string& url_prefix = config->placement.url_prefix;
  const std::size_t prefix = request.target.starts_with(url_prefix) ? url_prefix.size() : 0;
  const bool writes = !only_reads(request);
  auto work = [this, config, request = std::move(request), prefix, reply, writes]() mutable {
    if (writes) ++write_edges_;
    Response response = follow(config->shadow, std::move(request), prefix);
    if (writes) ++write_edges_;
    // Only now, or the client's next request could overtake this one on berth's ledger.
    reply(std::move(response));
  };
  if (!(writes ? writer_ : readers_).post(std::move(work))) {
    service_->shadow_log().count("failed");
    reply(routes_.unavailable("Too many requests are waiting for the old Placement; try again shortly."));
  }
}

Response Shadow::follow(const ShadowConfig& config, http::Request request, std::size_t prefix) {
  const std::uint64_t edges = write_edges_;
  Response placement = routes_.unavailable("The old Placement did not answer.");
  try {
    placement = forward_request(config, request, prefix);
    if (placement.status >= 500) fail(Fault::kUnavailable, "the old Placement answered {}", placement.status);
    const bool refused = placement.status >= 300;
    if (!refused) adopt_uuid(request, placement);
    // A write that Placement refused must leave no mark here, even if berth would take it.
    const Response berth = ask_berth(request, refused);
    // The client must not be led past berth.
    for (auto& [name, value] : placement.headers) {
      if (name == "location") value = std::string(http::find_header(berth.headers, name).value_or(value));
    }
    const auto difference = compare(request, placement, berth);
    const bool raced = only_reads(request) && (edges % 2 == 1 || edges != write_edges_);
    service_->shadow_log().count(!difference ? "same" : raced ? "raced" : "different");
    if (!difference || raced) return placement;
    service_->shadow_log().add(
        {unix_time(), request.method, request.target,
         std::string(http::find_header(placement.headers, "x-openstack-request-id").value_or("")), placement.status,
         berth.status, *difference});
  } catch (const std::exception& error) {
    service_->shadow_log().count("failed");
    log(LogLevel::kWarning, "shadow: {:.32} {}: {}", request.method, loggable_path(request.target), error.what());
  }
  return placement;
}

Response Shadow::ask_berth(http::Request request, bool rehearsal) const {
  const auto answer = std::make_shared<std::promise<Response>>();
  auto future = answer->get_future();
  const http::Reply reply = [answer](Response response) { answer->set_value(std::move(response)); };
  rehearsal ? routes_.rehearse(std::move(request), reply) : routes_.application->handle(std::move(request), reply);
  return future.get();
}

std::optional<std::string> Shadow::compare(http::Request request, const Response& placement,
                                           const Response& berth) const {
  if (request.method == "HEAD") return answer_difference({placement.status}, {berth.status});
  auto difference = answer_difference(placement, berth);
  if (!difference || placement.status != 200 || berth.status != 200 || !remove_limit(request.target)) return difference;
  if (candidate_count(placement) != candidate_count(berth)) return difference;
  const Response whole = ask_berth(std::move(request), true);
  // Past the work limit, the count is all that can be compared.
  return whole.status == 200 ? sample_difference(placement, whole) : std::nullopt;
}

}  // namespace berth::transfer

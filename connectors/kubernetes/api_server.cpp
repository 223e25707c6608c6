#include "connectors/kubernetes/api_server.h"

#include "base/error.h"
#include "base/text.h"
#include "connectors/kubernetes/credentials.h"

namespace berth::kubernetes {
namespace {

constexpr std::chrono::seconds kCallTime{60};
constexpr std::size_t kMaxEventBytes = std::size_t{32} << 20;

}  // namespace

http::Client ApiServer::prepare(http::Request& request, std::chrono::seconds timeout) const {
  Credentials credentials = read_credentials(source_);
  credentials.options.timeout = timeout;
  credentials.options.stop = stop_;
  request.headers = {{"accept", "application/json"}, {"user-agent", "berth"}};
  if (!request.body.empty())
    request.headers.emplace_back("content-type",
                                 request.method == "PATCH" ? "application/merge-patch+json" : "application/json");
  if (!credentials.token.empty()) request.headers.emplace_back("authorization", "Bearer " + credentials.token);
  return http::Client(credentials.url, credentials.options);
}

void ApiServer::check() const {
  http::Request unsent;
  prepare(unsent, kCallTime);
}

http::Response ApiServer::send(http::Request request) const { return prepare(request, kCallTime).send(request); }

http::Response ApiServer::watch(std::string target, const std::function<void(const Json&)>& take) const {
  target += fmt::format("&watch=true&allowWatchBookmarks=true&timeoutSeconds={}", kWatchTime.count());
  http::Request request{.method = "GET", .target = std::move(target)};
  std::string line;
  return prepare(request, kWatchTime + kCallTime).stream(request, [&](std::string_view piece) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      line += piece.substr(0, end);
      piece.remove_prefix(end + 1);
      if (!trim(line).empty()) take(Json::parse(line));
      line.clear();
    }
    line += piece;
    if (line.size() > kMaxEventBytes) invalid("an event is larger than {} MiB", kMaxEventBytes >> 20);
  });
}

std::string describe_failure(const http::Response& response) {
  constexpr std::size_t kLongestMessage = 400;
  try {
    const Json status = Json::parse(response.body);
    return fmt::format("status {}: {}", response.status, status["message"].text().substr(0, kLongestMessage));
  } catch (const Error&) {
    return fmt::format("status {}: {}", response.status, quote(response.body));
  }
}

}  // namespace berth::kubernetes

#include "connectors/keystone/service_api.h"

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

// Placement lists `errors`, and Nova has one member that is named after the kind of fault.
std::string message_in(const http::Response& response) {
  constexpr std::size_t kLongest = 400;
  try {
    const Json body = Json::parse(response.body);
    std::string text = body["errors"].items().empty() ? "" : body["errors"].items().front()["detail"].text();
    if (text.empty() && !body.members().empty()) text = body.members().front().second["message"].text();
    if (!text.empty()) return printable(join(split_list(text.substr(0, kLongest), "\n"), " "));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a proxy's page is shown as it is.
  }
  return quote(response.body);
}

Fault fault_of(int status) {
  if (status == 404) return Fault::kNotFound;
  if (status == 401) return Fault::kUnauthenticated;
  if (status == 403) return Fault::kForbidden;
  return status == 400 || status == 409 ? Fault::kConflict : Fault::kUnavailable;
}

}  // namespace

Json ServiceApi::call(const std::string& method, const std::string& path, const std::string& version,
                      const std::string& body) {
  const auto exchange = [&](const std::string& token) {
    http::Headers headers{{"accept", "application/json"}, {"x-auth-token", token}, {"user-agent", "berth"}};
    if (!version.empty()) headers.emplace_back("openstack-api-version", version);
    if (!body.empty()) headers.emplace_back("content-type", "application/json");
    ++requests_;
    return client_.send({method, path, std::move(headers), body});
  };
  const std::string token = access_.session ? access_.session->token() : access_.token;
  http::Response response = exchange(token);
  if (response.status == 401 && access_.session) response = exchange(access_.session->token(token));
  const std::string_view route = std::string_view(path).substr(0, path.find('?'));
  if (response.status / 100 != 2) {
    std::string why = message_in(response);
    if (response.status == 403) why += " The login lacks a role for this.";
    if (response.status == 401)
      why = access_.session ? "it does not accept this login's tokens; check the credential's access rules"
                            : "give --token or [mirror] token, or load the OS_* variables of an administrator";
    fail(fault_of(response.status), "{} answered {} {} with {}: {}", url(), method, route, response.status, why);
  }
  try {
    return response.body.empty() ? Json() : Json::parse(response.body);
  } catch (const Error&) {
    fail(Fault::kUnavailable, "{} answered {} {} with something other than JSON", url(), method, route);
  }
}

std::optional<Json> unless_missing(const std::function<Json()>& request) {
  try {
    return request();
  } catch (const Error& error) {
    if (error.fault() != Fault::kNotFound) throw;
    return std::nullopt;
  }
}

}  // namespace berth

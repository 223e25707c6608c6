#include "connectors/keystone/client.h"

#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/keystone/session.h"

namespace berth {
namespace {

constexpr double kRenewalMarginSeconds = 120;
constexpr std::chrono::milliseconds kRetryPause{100};
// Long enough for the queue behind a silent Keystone to drain, and to keep a wrong password from being hammered.
constexpr std::chrono::seconds kQuietTime{1};

// The cause is for the operator: the caller has not yet shown who they are.
[[noreturn]] void keystone_unavailable(std::string_view cause = {}) {
  if (!cause.empty()) log(LogLevel::kError, "Keystone: {}", cause);
  fail(Fault::kUnavailable, "Keystone is not available to check the token; try again shortly.");
}

// Null if it is not JSON. The parser's message could quote a secret.
Json keystone_body(const http::Response& response) {
  try {
    return Json::parse(response.body);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::optional<KeystoneToken> KeystoneClient::validate(std::string_view token, bool allow_expired) {
  const auto ask = [&](const Login& login) {
    return send(login.url,
                {.method = "GET",
                 .target = allow_expired ? "/auth/tokens?nocatalog&allow_expired=1" : "/auth/tokens?nocatalog",
                 .headers = {{"accept", "application/json"},
                             {"x-auth-token", login.token},
                             {"x-subject-token", std::string(token)},
                             {"openstack-identity-access-rules", "1"}}});
  };
  const Login login = current_login({});
  http::Response response = ask(login);
  if (response.status == 401) response = ask(current_login(login.token));
  if (response.status == 404 || response.status == 400) return std::nullopt;
  if (response.status == 403)
    keystone_unavailable("the service user may not validate tokens; give it the role service");
  if (response.status != 200) keystone_unavailable(fmt::format("a validation got status {}", response.status));
  auto result = read_keystone_token(keystone_body(response)["token"]);
  if (!result) keystone_unavailable("its answer to a validation is not a token");
  return result;
}

KeystoneClient::Login KeystoneClient::current_login(std::string_view refused) {
  // Held throughout, so that many callers make one login.
  const std::scoped_lock lock(login_mutex_);
  if (login_.token == refused || precise_unix_time() >= login_.renew_at) login_ = log_in();
  return login_;
}

KeystoneClient::Login KeystoneClient::log_in() {
  const http::Response response =
      send(v3_url(config_.auth_url), {.method = "POST",
                                      .target = "/auth/tokens",
                                      .headers = {{"accept", "application/json"}, {"content-type", "application/json"}},
                                      .body = config_.login_body});
  if (response.status != 201 && response.status != 200) {
    back_off(fmt::format("the service user's login got status {}; check [keystone_authtoken]", response.status));
  }
  const Json body = keystone_body(response);
  const auto token = read_keystone_token(body["token"]);
  const std::string_view secret = http::find_header(response.headers, "x-subject-token").value_or("");
  if (!token || secret.empty()) back_off("its answer to the login is not a token; check auth_url");
  const Json& catalog = body["token"]["catalog"];
  const std::string endpoint =
      catalog.items().empty() ? config_.auth_url : endpoint_in(catalog, "identity", config_.interface, config_.region);
  if (endpoint.empty()) {
    back_off(fmt::format("its catalog has no {} identity endpoint{}; check interface and region_name",
                         quote(config_.interface), config_.region.empty() ? "" : " in " + quote(config_.region)));
  }
  return {std::string(secret), v3_url(endpoint), token->expires_at - kRenewalMarginSeconds};
}

http::Response KeystoneClient::send(const std::string& url, const http::Request& request) {
  for (int attempt = 0;; ++attempt) {
    if (Clock::now() < quiet_until_.load()) keystone_unavailable();
    const bool is_last = attempt == config_.retries;
    try {
      // A connection of its own: misses are rare, and renewed certificates need no reload.
      http::Response response = http::Client(url, client_options(config_)).send(request);
      if (is_last || response.status < 502 || response.status > 504) return response;
    } catch (const Error& error) {
      if (is_last) back_off(error.what());
    }
    std::this_thread::sleep_for(kRetryPause * (attempt + 1));
  }
}

void KeystoneClient::back_off(std::string_view cause) {
  quiet_until_ = Clock::now() + kQuietTime;
  keystone_unavailable(cause);
}

TokenValidator connect_to_keystone(const KeystoneConfig& config) {
  return std::bind_front(&KeystoneClient::validate, std::make_shared<KeystoneClient>(config));
}

}  // namespace berth

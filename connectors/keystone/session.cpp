#include "connectors/keystone/session.h"

#include "base/error.h"
#include "base/text.h"

namespace berth {

std::string v3_url(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with("/v2.0")) url.resize(url.rfind('/'));
  return url.ends_with("/v3") ? url : url + "/v3";
}

std::string endpoint_in(const Json& catalog, std::string_view service, std::string_view interface,
                        std::string_view region) {
  for (const Json& entry : catalog.items()) {
    if (entry["type"].text() != service) continue;
    for (const Json& endpoint : entry["endpoints"].items()) {
      const bool in_region =
          region.empty() || endpoint["region_id"].text() == region || endpoint["region"].text() == region;
      if (in_region && endpoint["interface"].text() == interface) return endpoint["url"].text();
    }
  }
  return {};
}

http::ClientOptions client_options(const KeystoneConfig& config) {
  return {.timeout = std::chrono::milliseconds(static_cast<std::int64_t>(config.timeout_seconds * 1000)),
          .ca_file = config.ca_file,
          .insecure = config.insecure,
          .certificate = config.certificate,
          .key = config.key};
}

void KeystoneSession::log_in() {
  token_.clear();
  http::ClientOptions options = client_options(config_);
  options.stop = stop_;
  const std::string url = v3_url(config_.auth_url);
  const auto response = http::Client(url, options)
                            .send({"POST", "/auth/tokens", {{"content-type", "application/json"}}, config_.login_body});
  const auto token = http::find_header(response.headers, "x-subject-token");
  if (!token) {
    fail(Fault::kUnauthenticated, "Keystone at {} refused the login with status {}{}", url, response.status,
         response.status == 401 ? "; check the user, the password and the project, or the application credential" : "");
  }
  try {
    about_token_ = Json::parse(response.body)["token"];
  } catch (const Error&) {  // The parser's message could quote a secret.
    fail(Fault::kUnavailable, "Keystone at {} answered the login with something other than JSON", url);
  }
  token_ = *token;
}

std::string KeystoneSession::token(std::string_view refused) {
  const std::scoped_lock lock(mutex_);
  if (token_.empty() || token_ == refused) log_in();
  return token_;
}

std::string KeystoneSession::endpoint(std::string_view service) {
  const std::scoped_lock lock(mutex_);
  if (token_.empty()) log_in();
  const std::string own = endpoint_in(about_token_["catalog"], service, config_.interface, config_.region);
  return own.empty() ? endpoint_in(about_token_["catalog"], service, "public", config_.region) : own;
}

bool KeystoneSession::has_role(std::string_view role) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(about_token_["roles"].items(),
                             [&](const Json& each) { return equal_ignoring_case(each["name"].text(), role); });
}

}  // namespace berth

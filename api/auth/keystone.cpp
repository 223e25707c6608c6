#include "api/auth/keystone.h"

#include "api/auth/secrets.h"
#include "core/text.h"

namespace berth {
namespace {

// Anything else is not worth a round trip, and might not survive as a header.
bool could_be_token(std::string_view text) {
  constexpr std::size_t kMaxTokenLength = 8000;
  return !text.empty() && text.size() <= kMaxTokenLength &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

std::optional<Identity> Keystone::authenticate(const Call& call, Waiting waiting) {
  if (!call.header("x-auth-token")) fail(Fault::kUnauthenticated, "Send a Keystone token in X-Auth-Token.");
  const KeystoneConfig& config = client_.config();
  std::shared_ptr<const KeystoneToken> service;
  bool is_vouched_for = false;
  if (call.header("x-service-token")) {
    service = check(call, "X-Service-Token", false, waiting);
    if (!service) return std::nullopt;
    enforce_access_rules(call, *service);
    is_vouched_for =
        std::ranges::any_of(config.service_roles, [&](const auto& role) { return service->identity.has_role(role); });
    if (!is_vouched_for && config.service_roles_required) {
      fail(Fault::kUnauthenticated, "The token in X-Service-Token is not a service's.");
    }
  }
  // A service may be finishing a long job for the user, whose rules covered the call that began it.
  const auto user = check(call, "X-Auth-Token", is_vouched_for, waiting);
  if (!user) return std::nullopt;
  if (!is_vouched_for) enforce_access_rules(call, *user);
  Identity identity = user->identity;
  if (service) identity.service_roles = service->identity.roles;
  return identity;
}

std::shared_ptr<const KeystoneToken> Keystone::check(const Call& call, std::string_view header, bool allow_expired,
                                                     Waiting waiting) {
  const std::string_view secret = trim(call.header(lower(header)).value_or(""));
  const std::string digest = sha256_hex(secret);
  auto token = cache_.find(digest);
  if (!token && could_be_token(secret)) {
    if (waiting == Waiting::kForbidden) return nullptr;
    if (auto answer = client_.validate(secret, allow_expired)) {
      token = std::make_shared<const KeystoneToken>(std::move(*answer));
      cache_.add(digest, token);
    }
  }
  if (!token || (!allow_expired && token->expires_at <= precise_unix_time())) {
    fail(Fault::kUnauthenticated, "The token in {} is not valid, or has expired.", header);
  }
  return token;
}

void Keystone::enforce_access_rules(const Call& call, const KeystoneToken& token) const {
  const auto permits = [&](std::string_view path) {
    return token.permits(client_.config().service_type, call.request.method, path);
  };
  if (permits(call.path) || permits(call.config->placement.url_prefix + call.path)) return;
  fail(Fault::kUnauthenticated, "No access rule of the application credential permits this request.");
}

}  // namespace berth

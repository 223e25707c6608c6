#include "service/auth/keystone.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

// Anything else is not worth a round trip, and might not survive as a header.
bool could_be_token(std::string_view text) {
  constexpr std::size_t kMaxTokenLength = 8000;
  return !text.empty() && text.size() <= kMaxTokenLength &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

std::optional<Identity> Keystone::authenticate(const KeystoneRequest& request, Waiting waiting) {
  if (!request.user_token) fail(Fault::kUnauthenticated, "Send a Keystone token in X-Auth-Token.");
  std::shared_ptr<const KeystoneToken> service;
  bool is_vouched_for = false;
  if (request.service_token) {
    service = check(trim(*request.service_token), "X-Service-Token", false, waiting);
    if (!service) return std::nullopt;
    enforce_access_rules(request, *service);
    is_vouched_for =
        std::ranges::any_of(config_.service_roles, [&](const auto& role) { return service->identity.has_role(role); });
    if (!is_vouched_for && config_.service_roles_required) {
      fail(Fault::kUnauthenticated, "The token in X-Service-Token is not a service's.");
    }
  }
  // A service may be finishing a long job for the user, whose rules covered the call that began it.
  const auto user = check(trim(*request.user_token), "X-Auth-Token", is_vouched_for, waiting);
  if (!user) return std::nullopt;
  if (!is_vouched_for) enforce_access_rules(request, *user);
  Identity identity = user->identity;
  if (service) identity.service_roles = service->identity.roles;
  return identity;
}

std::shared_ptr<const KeystoneToken> Keystone::check(std::string_view secret, std::string_view header,
                                                     bool allow_expired, Waiting waiting) {
  const std::string digest = sha256_hex(secret);
  auto token = cache_.find(digest);
  if (!token && could_be_token(secret)) {
    if (waiting == Waiting::kForbidden) return nullptr;
    if (auto answer = validate_(secret, allow_expired)) {
      token = std::make_shared<const KeystoneToken>(std::move(*answer));
      cache_.add(digest, token);
    }
  }
  if (!token || (!allow_expired && token->expires_at <= precise_unix_time())) {
    fail(Fault::kUnauthenticated, "The token in {} is not valid, or has expired.", header);
  }
  return token;
}

void Keystone::enforce_access_rules(const KeystoneRequest& request, const KeystoneToken& token) const {
  const auto permits = [&](std::string_view path) { return token.permits(config_.service_type, request.method, path); };
  if (permits(request.path) || permits(fmt::format("{}{}", request.url_prefix, request.path))) return;
  fail(Fault::kUnauthenticated, "No access rule of the application credential permits this request.");
}

}  // namespace berth

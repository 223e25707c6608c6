#include "service/auth/config.h"

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

std::map<std::string, Token> read_tokens(Settings& settings) {
  constexpr std::size_t kDigestLength = 64;
  std::map<std::string, Token> tokens;
  for (const auto& name : settings.names_of("token")) {
    Options& options = settings.own("token:" + name);
    const Token token{name, split_list(lower(options.text("role")))};
    const std::string digest = lower(options.text("sha256"));
    options.reject_unknown();
    if (token.roles.empty()) options.reject("role", fmt::format("[token:{}] needs one of {}", name, join(kTokenRoles)));
    for (const auto& role : token.roles) {
      if (std::ranges::find(kTokenRoles, role) != kTokenRoles.end()) continue;
      options.reject("role", fmt::format("there is no role {}{}", quote(role), suggestion(role, kTokenRoles)));
    }
    if (digest.size() != kDigestLength || digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
      options.reject("sha256", fmt::format("[token:{}] needs 64 hex digits; `berth token` makes them", name));
    }
    if (!tokens.emplace(digest, token).second) options.reject("sha256", "another [token:...] has the same one");
  }
  return tokens;
}

AuthStrategy read_strategy(Settings& settings) {
  Options& options = settings.own("api");
  if (!options.has("auth_strategy")) {
    // To ignore it there would switch auth off.
    if (Options other(settings.entries("default")); other.has("auth_strategy"))
      other.reject("auth_strategy", "berth does not read it in [DEFAULT]; move it to [api]");
    return settings.has("keystone_authtoken") ? AuthStrategy::kKeystone : AuthStrategy::kNone;
  }
  const std::string name = options.choice("auth_strategy", {"none", "token", "noauth2", "keystone"});
  if (name == "keystone") return AuthStrategy::kKeystone;
  if (name == "noauth2") return AuthStrategy::kNoAuth2;
  return name == "token" ? AuthStrategy::kToken : AuthStrategy::kNone;
}

void reject_safeguard(Settings& settings, const std::string& section, std::string_view key, std::string_view why) {
  Options options(settings.entries(section));
  if (!options.text(key).empty()) options.reject(key, why);
}

}  // namespace

AuthConfig read_auth(Settings& settings) {
  AuthConfig auth{.strategy = read_strategy(settings), .tokens = read_tokens(settings)};
  if (auth.strategy == AuthStrategy::kToken && auth.tokens.empty()) {
    settings.own("api").reject("auth_strategy",
                               "there is no [token:NAME] section; `berth token NAME --role admin` makes one");
  }
  for (const auto* key : {"cert_file", "key_file", "ca_file"}) {
    reject_safeguard(settings, "ssl", key, "berth does not read [ssl]; set tls_certificate and tls_key in [api]");
  }
  reject_safeguard(settings, "oslo_middleware", "http_basic_auth_user_file", "berth does not support basic auth");
  if (auth.strategy == AuthStrategy::kKeystone) {
    auth.keystone = std::make_shared<const KeystoneConfig>(read_keystone(settings));
  }
  if (auth.strategy == AuthStrategy::kKeystone || auth.strategy == AuthStrategy::kNoAuth2) {
    auth.policy = std::make_shared<const AccessPolicy>(read_policy(settings));
    return auth;
  }
  for (const auto* key : {"policy_file", "policy_dirs"}) {
    reject_safeguard(settings, "oslo_policy", key, "a policy applies only under auth_strategy keystone or noauth2");
  }
  return auth;
}

}  // namespace berth

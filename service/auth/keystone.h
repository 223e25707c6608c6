// The keystone strategy: checks a request's X-Auth-Token and X-Service-Token.
#pragma once

#include <functional>

#include "service/auth/keystone_config.h"
#include "service/auth/token_cache.h"

namespace berth {

// Whether this thread may wait for another server. An I/O thread may not.
enum class Waiting : std::uint8_t { kForbidden, kAllowed };

// Asks Keystone about a token, on any thread that may block. Empty if Keystone does not accept it. Throws Error
// (unavailable) if it cannot be asked.
using TokenValidator = std::function<std::optional<KeystoneToken>(std::string_view token, bool allow_expired)>;
using KeystoneConnector = std::function<TokenValidator(const KeystoneConfig&)>;

struct KeystoneRequest {
  std::optional<std::string_view> user_token;
  std::optional<std::string_view> service_token;
  // What an application credential's access rules are held against.
  std::string_view method;
  std::string_view url_prefix;
  std::string_view path;
};

// Safe on any thread.
class Keystone {
 public:
  Keystone(const KeystoneConfig& config, TokenValidator validate)
      : config_(config), validate_(std::move(validate)), cache_(config.cache_size, config.cache_seconds) {}

  // Throws Error if the caller is nobody. Empty only if the answer needs a wait that is forbidden.
  std::optional<Identity> authenticate(const KeystoneRequest& request, Waiting waiting);

 private:
  // Throws Error, naming `header`, unless the token is good. Null if that cannot be known without waiting.
  std::shared_ptr<const KeystoneToken> check(std::string_view secret, std::string_view header, bool allow_expired,
                                             Waiting waiting);
  void enforce_access_rules(const KeystoneRequest& request, const KeystoneToken& token) const;

  KeystoneConfig config_;
  TokenValidator validate_;
  TokenCache cache_;
};

}  // namespace berth

// The keystone strategy: judges a request's X-Auth-Token and X-Service-Token.
#pragma once

#include "api/auth/authenticator.h"
#include "api/auth/keystone_client.h"
#include "api/auth/token_cache.h"

namespace berth {

// Safe on any thread.
class Keystone {
 public:
  explicit Keystone(const KeystoneConfig& config) : client_(config), cache_(config.cache_size, config.cache_seconds) {}

  // As Authenticator::authenticate.
  std::optional<Identity> authenticate(const Call& call, Waiting waiting);

 private:
  // Throws Error unless the token in that header is good. Null if that cannot be known without waiting.
  std::shared_ptr<const KeystoneToken> check(const Call& call, std::string_view header, bool allow_expired,
                                             Waiting waiting);
  void enforce_access_rules(const Call& call, const KeystoneToken& token) const;

  KeystoneClient client_;
  TokenCache cache_;
};

}  // namespace berth

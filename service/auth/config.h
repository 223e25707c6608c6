// How callers are identified, and what they may do.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "service/auth/keystone_config.h"
#include "service/auth/policy.h"

namespace berth {

inline const std::vector<std::string> kTokenRoles{"admin", "scheduler", "reader", "telemetry"};

struct Token {
  std::string name;
  std::vector<std::string> roles;
};

enum class AuthStrategy : std::uint8_t { kNone, kToken, kNoAuth2, kKeystone };

struct AuthConfig {
  AuthStrategy strategy = AuthStrategy::kNone;
  std::map<std::string, Token> tokens;             // By SHA-256, in lower-case hex.
  std::shared_ptr<const KeystoneConfig> keystone;  // Null under the other strategies.
  std::shared_ptr<const AccessPolicy> policy;      // Null under none and token, whose roles are fixed.
};

// Throws Error, naming the file and line.
AuthConfig read_auth(Settings& settings);

}  // namespace berth

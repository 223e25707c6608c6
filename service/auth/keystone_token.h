// What Keystone says about a token.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "service/auth/identity.h"

namespace berth {

struct AccessRule {
  std::string service;
  std::string method;
  std::string path;  // `*` and `{name}` stand for one segment's text, and `**` for any text.
};

struct KeystoneToken {
  Identity identity;
  double expires_at = 0;  // Unix time.
  // An application credential may have them. An empty list permits nothing.
  std::optional<std::vector<AccessRule>> access_rules;

  [[nodiscard]] bool permits(std::string_view service, std::string_view method, std::string_view path) const;
};

// `token` is that member of Keystone's answer. Empty if it lacks a user or an expiry.
std::optional<KeystoneToken> read_keystone_token(const Json& token);

}  // namespace berth

// A Keystone login, as keystonemiddleware reads it from [keystone_authtoken].
#pragma once

#include <string>
#include <vector>

#include "service/settings/settings.h"

namespace berth {

struct KeystoneConfig {
  std::string auth_url;
  std::string public_url;  // For WWW-Authenticate.
  std::string login_body;  // JSON that holds the password: never log it.
  std::string interface;
  std::string region;  // Empty for any.
  std::string ca_file;
  std::string certificate;
  std::string key;
  bool insecure = false;
  double timeout_seconds = 0;
  int retries = 0;
  double cache_seconds = 0;
  std::size_t cache_size = 0;
  std::string service_type;
  std::vector<std::string> service_roles;  // In lower case.
  bool service_roles_required = false;

  bool operator==(const KeystoneConfig&) const = default;
};

// Throws Error, naming the file and line, also for a setting that berth cannot honour.
KeystoneConfig read_keystone(Settings& settings, const std::string& section = "keystone_authtoken",
                             double timeout_seconds = 10);
// These two may be empty. A message does not repeat the URL, in case it holds a password.
std::string read_service_url(Options& options, std::string_view key);
std::string read_pem_path(Options& options, std::string_view key);

}  // namespace berth

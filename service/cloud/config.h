// [mirror] and [nova]: the services of an OpenStack cloud that berth follows.
#pragma once

#include "base/timestamp.h"
#include "service/auth/keystone_config.h"

namespace berth {

struct MirrorConfig {
  std::string url;  // Empty: berth keeps the claims itself.
  double interval_seconds = 0;
  // With neither of these two, the OS_* variables give the credentials.
  std::string token;
  std::optional<KeystoneConfig> login;
  std::string ca_file;
  bool insecure = false;
  double timeout_seconds = 0;

  [[nodiscard]] bool is_on() const { return !url.empty(); }
};

struct NovaConfig {
  std::optional<KeystoneConfig> login;  // Without it, berth never calls Nova.
  std::string url;                      // Empty: the catalog's.
  double interval_seconds = 0;
  Timestamp instance_sync_seconds =
      0;                 // For this long, its scheduler may still count an instance on the host that it left.
  bool dry_run = false;  // The sync only logs what it would change.
};

// Both throw Error, naming the file and line. A mirror with no credentials of its own uses Nova's login.
NovaConfig read_nova(Settings& settings);
MirrorConfig read_mirror(Settings& settings, const NovaConfig& nova);

}  // namespace berth

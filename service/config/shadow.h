// The [shadow] section: the old Placement that answers in berth's stead.
#pragma once

#include <string>

#include "service/settings/settings.h"

namespace berth {

struct ShadowConfig {
  std::string url;  // Empty: shadow mode is off.
  std::string ca_file;
  bool insecure = false;
  double timeout_seconds = 0;

  bool operator==(const ShadowConfig&) const = default;
};

ShadowConfig read_shadow(Settings& settings);

}  // namespace berth

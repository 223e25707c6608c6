// The settings of placement.conf that shape Placement's API, apart from auth.
#pragma once

#include <string>
#include <vector>

#include "base/symbol.h"
#include "core/standard_names.h"
#include "service/settings/settings.h"

namespace berth {

struct PlacementConfig {
  bool randomize = false;
  bool breadth_first = true;
  std::size_t max_candidates = 0;  // 0 means no bound.
  std::size_t work_limit = 0;
  Symbol incomplete_project;
  Symbol incomplete_user;
  std::string url_prefix;
  bool trust_proxy_headers = false;
  std::vector<std::pair<NameKind, Symbol>> extra_names;  // Standard names that are newer than this berth.
};

struct CorsConfig {
  std::vector<std::string> origins;
  std::vector<std::string> methods;
  std::vector<std::string> request_headers;  // In lower case.
  std::vector<std::string> exposed_headers;
  bool credentials = true;
  std::int64_t max_age_seconds = 0;
};

PlacementConfig read_placement(Settings& settings);
CorsConfig read_cors(Settings& settings);

}  // namespace berth

// Placement's API as a whole: its route table, microversions, media types and form of errors.
#pragma once

#include "api/route.h"

namespace berth::placement {

struct Route {
  std::string_view method;
  std::string_view pattern;
  Outcome (*handler)(Call&) = nullptr;
  std::string_view action;  // Its name in policy files.
  int since = 0;
  Load load = Load::kQuick;
  int until = 1000;
};

// The first that has the method and path, in any version; null if there is none.
const Route* find_route(std::string_view method, std::string_view path);

// For a caller who has been authenticated. Sets the call's version.
Outcome dispatch(Call& call);

Response error_response(const Call& call, const Problem& problem);
void add_version_headers(const Call& call, Response& response);

}  // namespace berth::placement

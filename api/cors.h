// Cross-origin requests from browsers, as [cors] allows them.
#pragma once

#include "api/call.h"

namespace berth {

bool is_allowed_origin(const CorsConfig& cors, std::string_view origin);

// Nothing unless CORS is on and this is a preflight request, which carries no token.
std::optional<Response> answer_preflight(const Call& call);

void add_cors_headers(const Call& call, Response& response);

}  // namespace berth

#include "api/cors.h"

#include "base/text.h"

namespace berth {
namespace {

void allow_origin(const CorsConfig& cors, std::string_view origin, Response& response) {
  const bool is_named = std::ranges::find(cors.origins, origin) != cors.origins.end();
  response.headers.emplace_back("access-control-allow-origin", is_named ? origin : "*");
  if (cors.credentials && is_named) response.headers.emplace_back("access-control-allow-credentials", "true");
  const auto vary = std::ranges::find(response.headers, "vary", &http::Headers::value_type::first);
  vary != response.headers.end() ? void(vary->second += ",Origin")
                                 : void(response.headers.emplace_back("vary", "Origin"));
}

}  // namespace

bool is_allowed_origin(const CorsConfig& cors, std::string_view origin) {
  return std::ranges::any_of(cors.origins, [&](const auto& allowed) { return allowed == origin || allowed == "*"; });
}

std::optional<Response> answer_preflight(const Call& call) {
  const CorsConfig& cors = call.config->cors;
  if (cors.origins.empty() || call.request.method != "OPTIONS") return std::nullopt;
  const auto origin = call.header("origin");
  const auto method = call.header("access-control-request-method");
  const auto headers = split_list(lower(call.header("access-control-request-headers").value_or("")));
  const auto is_allowed = [&](const std::string& name) {
    return std::ranges::count(cors.request_headers, name) > 0 || name == "accept" || name == "content-type" ||
           name == "accept-language" || name == "content-language" || name == "cache-control";
  };
  Response response;
  if (!origin || !method || !is_allowed_origin(cors, *origin) || std::ranges::count(cors.methods, *method) == 0 ||
      !std::ranges::all_of(headers, is_allowed)) {
    return response;
  }
  allow_origin(cors, *origin, response);
  response.headers.emplace_back("access-control-allow-methods", *method);
  if (!headers.empty()) response.headers.emplace_back("access-control-allow-headers", join(headers, ","));
  if (cors.max_age_seconds > 0)
    response.headers.emplace_back("access-control-max-age", std::to_string(cors.max_age_seconds));
  return response;
}

void add_cors_headers(const Call& call, Response& response) {
  const CorsConfig& cors = call.config->cors;
  if (cors.origins.empty() || call.request.method == "OPTIONS") return;
  const auto origin = call.header("origin");
  if (!origin || !is_allowed_origin(cors, *origin)) return;
  allow_origin(cors, *origin, response);
  if (!cors.exposed_headers.empty())
    response.headers.emplace_back("access-control-expose-headers", join(cors.exposed_headers, ","));
}

}  // namespace berth

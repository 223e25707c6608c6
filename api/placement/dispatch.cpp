#include "api/placement/dispatch.h"

#include "api/access.h"
#include "api/placement/handlers.h"
#include "base/text.h"

namespace berth::placement {
namespace {

Outcome show_versions(Call& call) {
  return fresh(call, 0, [](JsonWriter& out) {
    out.array("versions", [&] {
      out.object([&] {
        out.field("id", "v1.0").field("min_version", "1.0").field("max_version", fmt::format("1.{}", kLatestVersion));
        out.field("status", "CURRENT").key("links").raw(R"([{"rel":"self","href":""}])");
      });
    });
  });
}

// clang-format off
const std::vector<Route> kRoutes{
  {"GET", "/allocation_candidates", list_candidates, "placement:allocation_candidates:list", 10, Load::kSlow},
  {"PUT", "/allocations/{consumer}", set_allocations, "placement:allocations:update"},
  {"GET", "/allocations/{consumer}", show_allocations, "placement:allocations:list"},
  {"DELETE", "/allocations/{consumer}", delete_allocations, "placement:allocations:delete"},
  {"POST", "/allocations", set_many_allocations, "placement:allocations:manage", 13},
  {"POST", "/reshaper", reshape, "placement:reshaper:reshape", 30},
  {"GET", "/usages", show_usages, "placement:usages", 9, Load::kSlow},
  {"GET", "/", show_versions},

  {"GET", "/resource_providers", list_providers, "placement:resource_providers:list", 0, Load::kSlow},
  {"POST", "/resource_providers", create_provider, "placement:resource_providers:create"},
  {"GET", "/resource_providers/{uuid}", show_provider, "placement:resource_providers:show"},
  {"DELETE", "/resource_providers/{uuid}", delete_provider, "placement:resource_providers:delete"},
  {"PUT", "/resource_providers/{uuid}", update_provider, "placement:resource_providers:update"},
  {"GET", "/resource_providers/{uuid}/usages", show_provider_usages, "placement:resource_providers:usages"},
  {"GET", "/resource_providers/{uuid}/allocations", show_provider_allocations,
   "placement:resource_providers:allocations:list"},
  {"GET", "/resource_providers/{uuid}/aggregates", show_aggregates, "placement:resource_providers:aggregates:list", 1},
  {"PUT", "/resource_providers/{uuid}/aggregates", set_aggregates, "placement:resource_providers:aggregates:update", 1},
  {"GET", "/resource_providers/{uuid}/traits", show_provider_traits, "placement:resource_providers:traits:list", 6},
  {"PUT", "/resource_providers/{uuid}/traits", set_provider_traits, "placement:resource_providers:traits:update", 6},
  {"DELETE", "/resource_providers/{uuid}/traits", delete_provider_traits,
   "placement:resource_providers:traits:delete", 6},

  {"GET", "/resource_providers/{uuid}/inventories", list_inventories, "placement:resource_providers:inventories:list"},
  {"POST", "/resource_providers/{uuid}/inventories", create_inventory,
   "placement:resource_providers:inventories:create"},
  {"PUT", "/resource_providers/{uuid}/inventories", set_inventories, "placement:resource_providers:inventories:update"},
  {"DELETE", "/resource_providers/{uuid}/inventories", delete_inventories,
   "placement:resource_providers:inventories:delete", 5},
  {"GET", "/resource_providers/{uuid}/inventories/{class}", show_inventory,
   "placement:resource_providers:inventories:show"},
  {"PUT", "/resource_providers/{uuid}/inventories/{class}", update_inventory,
   "placement:resource_providers:inventories:update"},
  {"DELETE", "/resource_providers/{uuid}/inventories/{class}", delete_inventory,
   "placement:resource_providers:inventories:delete"},

  {"GET", "/resource_classes", list_resource_classes, "placement:resource_classes:list", 2},
  {"POST", "/resource_classes", create_resource_class, "placement:resource_classes:create", 2},
  {"GET", "/resource_classes/{name}", show_resource_class, "placement:resource_classes:show", 2},
  {"PUT", "/resource_classes/{name}", rename_resource_class, "placement:resource_classes:update", 2, Load::kQuick, 6},
  {"PUT", "/resource_classes/{name}", ensure_resource_class, "placement:resource_classes:update", 7},
  {"DELETE", "/resource_classes/{name}", delete_resource_class, "placement:resource_classes:delete", 2},

  {"GET", "/traits", list_traits, "placement:traits:list", 6, Load::kSlow},
  {"GET", "/traits/{name}", show_trait, "placement:traits:show", 6},
  {"PUT", "/traits/{name}", ensure_trait, "placement:traits:update", 6},
  {"DELETE", "/traits/{name}", delete_trait, "placement:traits:delete", 6},
};
// clang-format on

// Of several entries for Placement in the header, the last counts.
std::string requested_version(const Call& call) {
  std::string version = "1.0";
  for (const auto& [name, value] : call.request.headers) {
    if (name != "openstack-api-version") continue;
    for (const auto piece : split(value, ',')) {
      const std::string_view entry = trim(piece);
      const auto space = entry.find_first_of(" \t");
      if (space != std::string_view::npos && equal_ignoring_case(entry.substr(0, space), "placement"))
        version = trim(entry.substr(space));
    }
  }
  return version;
}

std::optional<Problem> negotiate_version(Call& call) {
  const std::string text = requested_version(call);
  const auto dot = text.find('.');
  const auto major = text == "latest" ? 1 : parse_integer(text.substr(0, dot));
  const auto minor =
      text == "latest" ? kLatestVersion : parse_integer(dot == std::string::npos ? "" : text.substr(dot + 1));
  if (!major || !minor) return Problem{400, "Invalid microversion: invalid version string: " + text};
  if (major != 1 || minor < 0 || minor > kLatestVersion) {
    return Problem{406, "Invalid microversion: Unacceptable version header: " + text, "", [](JsonWriter& out) {
                     out.field("max_version", fmt::format("1.{}", kLatestVersion)).field("min_version", "1.0");
                   }};
  }
  call.version = static_cast<int>(minor.value_or(0));
  return std::nullopt;
}

// The Accept header's weight for a media type: that of the most specific range that covers it.
double acceptance(const Call& call, std::string_view type) {
  const std::string header = lower(call.header("accept").value_or(""));
  if (header == type || header.find('/') == std::string::npos) return 1;
  const std::array<std::string, 3> ranges{std::string(type), std::string(type.substr(0, type.find('/'))) + "/*", "*/*"};
  for (const auto& range : ranges) {
    for (const auto& entry : split_list(header, ",")) {
      const auto parts = split_list(entry, ";");
      if (parts.empty() || parts.front() != range) continue;
      return parts.back().starts_with("q=") ? parse_number(parts.back().substr(2)).value_or(1) : 1;
    }
  }
  return 0;
}

std::optional<Problem> check_media_types(const Call& call, const Route& route) {
  if (route.method == "GET" && route.handler != show_versions && route.handler != show_trait &&
      acceptance(call, "application/json") <= 0) {
    return Problem{406, "Only application/json is provided"};
  }
  const bool takes_body = (route.method == "PUT" || route.method == "POST") && route.handler != ensure_trait &&
                          route.handler != ensure_resource_class;
  const std::string_view header = call.header("content-type").value_or("");
  const std::string_view type = trim(header.substr(0, header.find(';')));
  if (!takes_body || equal_ignoring_case(type, "application/json")) return std::nullopt;
  return Problem{415,
                 fmt::format("The media type {} is not supported, use application/json", type.empty() ? "None" : type)};
}

Response no_route(const Call& call) {
  const Route* other_version = find_route(call.request.method, call.path);
  std::vector<std::string> methods;
  for (const Route& route : kRoutes) {
    if (match_path(route.pattern, call.path) && std::ranges::count(methods, route.method) == 0)
      methods.emplace_back(route.method);
  }
  if (methods.empty() || (other_version != nullptr && other_version->handler != delete_inventories))
    return error_response(call, {404, ""});
  Response response =
      error_response(call, {405, fmt::format("The method {} is not allowed for this resource.", call.request.method)});
  response.headers.emplace_back("allow", join(methods));
  return response;
}

}  // namespace

const Route* find_route(std::string_view method, std::string_view path) {
  const auto found = std::ranges::find_if(
      kRoutes, [&](const Route& route) { return route.method == method && match_path(route.pattern, path); });
  return found != kRoutes.end() ? &*found : nullptr;
}

Outcome dispatch(Call& call) {
  if (const auto problem = negotiate_version(call)) return error_response(call, *problem);
  if (!call.request.body.empty() && call.header("content-type").value_or("").empty()) {
    invalid("content-type header required when content-length > 0");
  }
  const Route* route = find_route(call.request.method, call.path);
  // A route's later form follows it in the table.
  if (route != nullptr && call.version > route->until) ++route;
  if (route == nullptr || call.version < route->since) return no_route(call);
  if (const auto problem = check_media_types(call, *route)) return error_response(call, *problem);
  if (!route->action.empty()) {
    enforce_policy(call, route->action, route->handler == show_usages ? call.parameter("project_id").value_or("") : "");
  }
  match_path(route->pattern, call.path, &call.arguments);
  return route->handler(call);
}

Response error_response(const Call& call, const Problem& problem) {
  std::string detail = problem.detail;
  if (problem.status == 404) detail = "The resource could not be found. " + detail;
  if (problem.status == 403) detail = "Access was denied to this resource. " + detail;
  const std::string_view title = status_title(problem.status);
  Response response = json_response(problem.status, [&](JsonWriter& out) {
    out.array("errors", [&] {
      out.object([&] {
        out.field("status", problem.status).field("title", title).field("detail", trim(detail));
        if (call.version >= 23) out.field("code", problem.code.empty() ? "placement.undefined_code" : problem.code);
        out.field("request_id", call.request_id());
        if (problem.add_fields) problem.add_fields(out);
      });
    });
  });
  if (const double html = acceptance(call, "text/html"); html > acceptance(call, "application/json")) {
    response = {problem.status,
                {{"content-type", "text/html; charset=UTF-8"}},
                fmt::format("<!doctype html><title>{0} {1}</title><h1>{0} {1}</h1><p>{2}</p>\n", problem.status, title,
                            escape_html(detail))};
  } else if (acceptance(call, "application/json") <= 0) {
    response = {problem.status,
                {{"content-type", "text/plain; charset=UTF-8"}, {"x-content-type-options", "nosniff"}},
                fmt::format("{} {}\n\n{}\n", problem.status, title, detail)};
  }
  if (problem.status == 503) response.headers.emplace_back("retry-after", "1");
  return response;
}

void add_version_headers(const Call& call, Response& response) {
  if (call.version < 0) return;
  response.headers.emplace_back("openstack-api-version", "placement 1." + std::to_string(call.version));
  response.headers.emplace_back("vary", "openstack-api-version");
}

}  // namespace berth::placement

// The OpenAPI document: its paths come from the route table, and its components from api/openapi.
#include <map>

#include "api/embedded.h"
#include "api/route.h"
#include "base/text.h"

namespace berth::v1 {
namespace {

void write_reference(JsonWriter& out, std::string_view kind, std::string_view name) {
  out.object([&] { out.field("$ref", fmt::format("#/components/{}/{}", kind, name)); });
}

void write_content(JsonWriter& out, std::string_view schema) {
  out.object("content", [&] {
    out.object("application/json",
               [&] { write_reference(out.key("schema"), "schemas", schema.substr(0, schema.find(' '))); });
    if (schema.ends_with(" or CSV")) out.key("text/csv").raw(R"({"schema":{"type":"string"}})");
  });
}

void write_operation(JsonWriter& out, const Route& route) {
  out.field("summary", route.summary);
  if (route.access == Access::kPublic || route.access == Access::kExternal) out.key("security").raw("[]");
  out.array("parameters", [&] {
    for (const auto segment : split(route.pattern, '/')) {
      if (!segment.starts_with('{')) continue;
      out.object([&] {
        out.field("name", segment.substr(1, segment.size() - 2)).field("in", "path").field("required", true);
        out.key("schema").raw(R"({"type":"string"})");
      });
    }
    for (const auto& name : split_list(route.parameters)) write_reference(out, "parameters", name);
  });
  if (!route.body.empty()) out.object("requestBody", [&] { write_content(out, route.body); });
  out.object("responses", [&] {
    const auto respond = [&](const std::string& status, std::string_view description, std::string_view schema) {
      out.object(status, [&] {
        out.field("description", description);
        if (!schema.empty()) write_content(out, schema);
      });
    };
    if (route.status == 201) respond("200", "Done; nothing new was made", route.reply);
    respond(std::to_string(route.status), "Done", route.reply);
    respond("default", "Refused or failed", "Errors");
  });
}

// Each file in api/openapi holds some of them.
void write_components(JsonWriter& out) {
  std::map<std::string, Json::Object> sections;
  for (const auto& [path, text] : embedded_files()) {
    if (!path.starts_with("api/openapi/")) continue;
    const Json file = Json::parse(text);
    for (const auto& [name, section] : file.members())
      std::ranges::copy(section.members(), std::back_inserter(sections[name]));
  }
  for (auto& [name, members] : sections) out.field(name, Json(std::move(members)));
}

Outcome openapi(Call& /*call*/) {
  std::map<std::string_view, std::vector<const Route*>> by_path;
  for (const Route& route : own_routes()) by_path[route.pattern].push_back(&route);
  return json_response(200, [&](JsonWriter& out) {
    out.field("openapi", "3.0.3").key("security").raw(R"([{"token":[]}])");
    out.object("info", [&] { out.field("title", "berth").field("version", kVersion); });
    out.object("paths", [&] {
      for (const auto& path : by_path) {
        out.object(path.first, [&] {
          for (const Route* route : path.second)
            out.object(lower(route->method), [&] { write_operation(out, *route); });
        });
      }
    });
    out.object("components", [&] { write_components(out); });
  });
}

const RouteRegistration kDocumentRoutes{
    {"GET", "/v1/openapi.json", openapi, kRead, kSlow, "This document"},
};

}  // namespace
}  // namespace berth::v1

// Serves the files in api/dashboard/files, which hold no data and so need no token.
#include "api/embedded.h"
#include "api/route.h"
#include "base/text.h"

namespace berth::dashboard {
namespace {

// Nothing from elsewhere, nothing inline, and no way to turn a string into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const char* media_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

Response file_response(const std::string& name) {
  const auto found = embedded_files().find("api/dashboard/files/" + name);
  if (found == embedded_files().end()) fail(Fault::kNotFound, "The dashboard has no file {}.", quote(name));
  return {200,
          {{"content-type", media_type(name)},
           {"content-security-policy", kContentPolicy},
           {"x-content-type-options", "nosniff"},
           {"cache-control", "no-cache"}},
          std::string(found->second)};
}

// The page's links are relative, so that they hold behind any prefix. From inside /ui/ they lose that folder.
Outcome get_page(Call& call) {
  Response page = file_response("index.html");
  if (call.path == "/ui") return page;
  for (std::size_t at = 0; (at = page.body.find("=\"ui/", at)) != std::string::npos;) page.body.erase(at + 2, 3);
  return page;
}

Outcome get_file(Call& call) {
  return call.arguments[0] == "index.html" ? get_page(call) : file_response(call.arguments[0]);
}

const RouteRegistration kFileRoutes{
    {"GET", "/ui", get_page, kPublic, kQuick, "The dashboard"},
    {"GET", "/ui/", get_page, kPublic, kQuick, "The dashboard"},
    {"GET", "/ui/{file}", get_file, kPublic, kQuick, "One of the dashboard's files"},
};

}  // namespace
}  // namespace berth::dashboard

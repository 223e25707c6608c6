#include "api/route.h"

namespace berth {
namespace {

std::vector<Route>& registered_routes() {
  static std::vector<Route> routes;
  return routes;
}

}  // namespace

RouteRegistration::RouteRegistration(std::initializer_list<Route> routes) noexcept {
  auto& all = registered_routes();
  // Routes are searched in order, so a placement's goes first.
  all.insert(routes.begin()->pattern == "/v1/schedule" ? all.begin() : all.end(), routes);
}

std::span<const Route> own_routes() { return registered_routes(); }

bool match_path(std::string_view pattern, std::string_view path, std::vector<std::string>* arguments) {
  while (true) {
    const auto open = pattern.find('{');
    if (open == std::string_view::npos) return pattern == path;
    if (!path.starts_with(pattern.substr(0, open))) return false;
    const std::string_view value = path.substr(open, path.find('/', open) - open);
    if (value.empty()) return false;
    if (arguments != nullptr) arguments->push_back(percent_decode(value));
    path.remove_prefix(open + value.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
}

}  // namespace berth

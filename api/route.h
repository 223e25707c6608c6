// Routes as data. The same table drives dispatch, access control and the OpenAPI document.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "api/call.h"

namespace berth {

// What a route asks of its caller.
enum class Access : std::uint8_t { kPublic, kRead, kSchedule, kTelemetry, kObserve, kAdmin, kExternal };

// How much a request may ask of the server. Anything but kQuick runs away from the I/O threads.
enum class Load : std::uint8_t { kQuick, kSlow, kBulk };

using enum Access;
using enum Load;

inline constexpr std::size_t kMaxBody = std::size_t{4} << 20;
inline constexpr std::size_t kMaxBulkBody = std::size_t{64} << 20;

struct Route {
  std::string_view method;
  std::string_view pattern;  // Such as /v1/nodes/{name}.
  Outcome (*handler)(Call&) = nullptr;
  Access access = Access::kAdmin;
  Load load = Load::kQuick;
  std::string_view summary;
  std::string_view parameters;  // Of the query, separated by commas. Any other is refused.
  std::string_view body;        // These two name schemas of the OpenAPI document.
  std::string_view reply;
  int status = 200;
};

// A file defines one of these after its handlers, to add their routes. No two patterns may fit the same path, and all
// methods of a pattern belong in one registration, whose order the Allow header follows.
struct RouteRegistration {
  RouteRegistration(std::initializer_list<Route> routes) noexcept;
};

// berth's own routes, as opposed to Placement's.
std::span<const Route> own_routes();

// Whether a path fits a pattern. If it does and `arguments` is given, that receives the placeholders' decoded values.
bool match_path(std::string_view pattern, std::string_view path, std::vector<std::string>* arguments = nullptr);

}  // namespace berth

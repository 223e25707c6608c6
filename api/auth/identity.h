// Who is calling, and what a route asks of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace berth {

enum class Access : std::uint8_t { kPublic, kRead, kSchedule, kTelemetry, kAdmin, kExternal };

struct Identity {
  std::string user;
  std::vector<std::string> roles;  // In lower case.

  [[nodiscard]] bool has_role(std::string_view role) const { return std::ranges::find(roles, role) != roles.end(); }
};

}  // namespace berth

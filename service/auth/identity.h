// Who is calling, as an auth strategy found out and as a policy asks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

enum class TokenScope : std::uint8_t { kProject, kDomain, kSystem };

// What is not known is empty.
struct Identity {
  std::string user;                         // Keystone's id for the user, or a token's name.
  std::vector<std::string> roles;           // In lower case.
  TokenScope scope = TokenScope::kProject;  // An unscoped token counts as one for no project, with no roles.
  std::string project_id;
  std::string domain_id;
  std::string user_domain_id;
  std::string project_domain_id;
  bool is_admin_project = true;            // Keystone says so only if it has been given an admin project.
  std::vector<std::string> service_roles;  // Those of the X-Service-Token, in lower case.

  [[nodiscard]] bool has_role(std::string_view role) const { return std::ranges::find(roles, role) != roles.end(); }
};

}  // namespace berth

// Who may take which action under noauth2 and keystone: the defaults, with an operator's rules over them.
#pragma once

#include <map>
#include <string>

#include "service/auth/policy_rule.h"
#include "service/settings/settings.h"

namespace berth {

struct AccessPolicy {
  bool enforce_scope = true;
  std::map<std::string, PolicyRule, std::less<>> actions;  // With every reference replaced by its rule.

  // An unknown action is allowed to nobody.
  [[nodiscard]] bool allows(std::string_view action, const Identity& caller, std::string_view project_id) const;
};

// Reads [oslo_policy] and the files that it names. Throws Error, naming the file and rule.
AccessPolicy read_policy(Settings& settings);

}  // namespace berth

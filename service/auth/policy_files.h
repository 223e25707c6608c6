// Finds and reads an operator's policy files, in YAML or JSON.
#pragma once

#include <map>
#include <string>

#include "service/auth/policy_rule.h"
#include "service/settings/settings.h"

namespace berth {

struct WrittenRule {
  PolicyRule rule;
  std::string place;  // "file:line"; empty for a default.
};
using WrittenRules = std::map<std::string, WrittenRule>;

// Reads `policy_file`, then `policy_dirs`; a later rule replaces an earlier. Throws Error, naming file and rule.
WrittenRules read_policy_files(Settings& settings);

}  // namespace berth

// oslo.policy's rule language: `role:admin or (role:reader and project_id:%(project_id)s)`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "service/auth/identity.h"

namespace berth {

struct PolicyRule {
  enum class Kind : std::uint8_t { kAny, kAll, kNot, kReference, kAttribute };
  using Test = bool (*)(const Identity& caller, std::string_view value);

  Kind kind = Kind::kAny;  // Any of nothing is `!`, and all of nothing is `@`.
  std::vector<PolicyRule> operands;
  std::string value;  // The rule that is referred to, or what the attribute must be.
  Test test = nullptr;

  // `project_id` is the one acted on. A reference that was not replaced by its rule allows nobody.
  [[nodiscard]] bool allows(const Identity& caller, std::string_view project_id) const;

  bool operator==(const PolicyRule&) const = default;
};

// Throws Error for bad syntax, deep nesting, or a check that berth cannot make.
PolicyRule parse_policy_rule(std::string_view text);
// The older form: any of the lists, and all of the checks in it.
PolicyRule parse_policy_lists(const std::vector<std::vector<std::string>>& lists);

}  // namespace berth

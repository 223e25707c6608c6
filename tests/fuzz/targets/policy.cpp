// Policy rules, as text and in the older form of lists.
#include "base/text.h"
#include "service/auth/policy_rule.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

// A bit for each of three callers.
unsigned allowed_by(const PolicyRule& rule) {
  static const Identity admin{"u", {"admin", "reader"}, TokenScope::kSystem, "", "", "d", "d", true, {"service"}};
  static const Identity reader{"v", {"reader"}, TokenScope::kProject, "p", "", "d", "e", false};
  return (rule.allows(admin, "p") ? 1U : 0U) | (rule.allows(reader, "p") ? 2U : 0U) | (rule.allows({}, "") ? 4U : 0U);
}

void rule_text(std::string_view input) {
  constexpr unsigned kEverybody = 7;
  const unsigned allowed = allowed_by(parse_policy_rule(input));
  if (input.empty()) return;
  const std::string text(input);
  const auto allowed_if = [](const std::string& rule) {
    return allowed_by(accepted([&] { return parse_policy_rule(rule); }));
  };
  require(allowed_if("! or " + text + " and @") == allowed, "'! or' and 'and @' change nothing");
  require(allowed_if(text + " or @") == kEverybody, "'or' binds loosest");
  // Two more levels may pass the limit on nesting.
  const auto negated = unless_refused([&] { return parse_policy_rule("not ( " + text + " )"); });
  require(!negated || allowed_by(*negated) == (kEverybody ^ allowed), "'not' allows the others");
}

// A line is a list, and commas divide its checks.
void rule_lists(std::string_view input) {
  std::vector<std::vector<std::string>> lists;
  std::vector<std::string> alternatives{"!"};
  for (const auto line : split(input, '\n')) {
    const auto& checks = lists.emplace_back(split_list(line));
    if (!checks.empty()) alternatives.push_back(join(checks, " and "));
  }
  const unsigned allowed = allowed_by(parse_policy_lists(lists));
  require(allowed == allowed_by(accepted([&] { return parse_policy_rule(join(alternatives, " or ")); })),
          "lists mean what their text means");
}

}  // namespace

void policy(std::string_view input) { pick(input, {rule_text, rule_lists}); }

}  // namespace berth::fuzz

#include "service/auth/policy_rule.h"

#include <map>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

using RuleKind = PolicyRule::Kind;

constexpr int kMaxRuleNesting = 32;
constexpr std::string_view kTargetProject = "%(project_id)s";
constexpr std::string_view kTargetUser = "%(user_id)s";

template <std::string Identity::* field>
bool attribute_is(const Identity& caller, std::string_view value) {
  return caller.*field == value;
}

std::string_view as_python(bool flag) { return flag ? "True" : "False"; }

const std::map<std::string, PolicyRule::Test>& attribute_tests() {
  using Text = std::string_view;
  static const std::map<std::string, PolicyRule::Test> tests{
      {"role", [](const Identity& caller, Text role) { return caller.has_role(role); }},
      {"service_roles",
       [](const Identity& caller, Text role) { return std::ranges::count(caller.service_roles, role) > 0; }},
      {"user_id", attribute_is<&Identity::user>},
      {"project_id", attribute_is<&Identity::project_id>},
      {"domain_id", attribute_is<&Identity::domain_id>},
      {"user_domain_id", attribute_is<&Identity::user_domain_id>},
      {"project_domain_id", attribute_is<&Identity::project_domain_id>},
      {"system_scope",
       [](const Identity& caller, Text all) { return caller.scope == TokenScope::kSystem && all == "all"; }},
      {"is_admin", [](const Identity& caller, Text flag) { return flag == as_python(caller.has_role("admin")); }},
      {"is_admin_project",
       [](const Identity& caller, Text flag) { return flag == as_python(caller.is_admin_project); }}};
  return tests;
}

PolicyRule parse_check(std::string_view text) {
  if (text == "@") return {.kind = RuleKind::kAll};
  if (text == "!") return {.kind = RuleKind::kAny};
  const auto colon = text.find(':');
  if (colon == std::string_view::npos || colon + 1 == text.size()) {
    invalid("{} is not a check; write one like role:admin, rule:NAME, @ or !", quote(text));
  }
  const std::string name(text.substr(0, colon));
  const std::string value(text.substr(colon + 1));
  if (name == "rule") return {.kind = RuleKind::kReference, .value = value};
  // The URL may hold a password, so it is not repeated.
  if (name == "http" || name == "https") invalid("berth does not support {}: checks, which ask another server", name);
  const auto found = attribute_tests().find(name);
  if (found == attribute_tests().end()) {
    std::vector<std::string> names{"rule"};
    for (const auto& [known, test] : attribute_tests()) names.push_back(known);
    invalid("berth cannot check {}{}", quote(name), suggestion(name, names));
  }
  if (value.find('%') != std::string::npos && value != kTargetProject && value != kTargetUser) {
    invalid("{} is neither {} nor {}", quote(value), kTargetProject, kTargetUser);
  }
  if (name.starts_with("is_admin") && value != "True" && value != "False") invalid("{} is True or False", name);
  const bool is_role = name == "role" || name == "service_roles";
  return {.kind = RuleKind::kAttribute, .value = is_role ? lower(value) : value, .test = found->second};
}

// Parentheses count only at the ends of a word, since %(project_id)s has its own.
std::vector<std::string> rule_words(std::string_view text) {
  std::vector<std::string> words;
  for (const auto& piece : split_list(text, " \t\r\n")) {
    std::string_view word = piece;
    for (; word.starts_with('('); word.remove_prefix(1)) words.emplace_back("(");
    std::size_t closers = 0;
    for (; word.ends_with(')'); word.remove_suffix(1)) ++closers;
    if (!word.empty()) words.emplace_back(word);
    words.insert(words.end(), closers, ")");
  }
  return words;
}

// `not` binds tightest, then `and`, then `or`.
class RuleParser {
 public:
  explicit RuleParser(std::string_view text) : words_(rule_words(text)) {}

  PolicyRule parse() {
    if (words_.empty()) invalid("it is blank; write @ to allow everybody");
    PolicyRule rule = series(RuleKind::kAny, 0);
    if (next_ < words_.size()) invalid("expected 'and', 'or' or the end, at word {}", next_ + 1);
    return rule;
  }

 private:
  bool take(std::string_view word) {
    if (next_ == words_.size() || !equal_ignoring_case(words_[next_], word)) return false;
    ++next_;
    return true;
  }

  PolicyRule series(RuleKind kind, int depth) {
    const bool is_any = kind == RuleKind::kAny;
    PolicyRule rule{.kind = kind};
    for (bool more = true; more; more = take(is_any ? "or" : "and")) {
      rule.operands.push_back(is_any ? series(RuleKind::kAll, depth) : operand(depth));
    }
    if (rule.operands.size() == 1) return std::move(rule.operands.front());
    return rule;
  }

  PolicyRule operand(int depth) {
    if (depth > kMaxRuleNesting) invalid("it nests more than {} deep", kMaxRuleNesting);
    if (next_ == words_.size()) invalid("it ends where a check should follow");
    if (take("not")) {
      PolicyRule rule{.kind = RuleKind::kNot};
      rule.operands.push_back(operand(depth + 1));
      return rule;
    }
    if (!take("(")) return parse_check(words_[next_++]);
    PolicyRule rule = series(RuleKind::kAny, depth + 1);
    if (!take(")")) invalid("a '(' is not closed");
    return rule;
  }

  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

}  // namespace

bool PolicyRule::allows(const Identity& caller, std::string_view project_id) const {
  const auto holds = [&](const PolicyRule& operand) { return operand.allows(caller, project_id); };
  if (kind == Kind::kAny) return std::ranges::any_of(operands, holds);
  if (kind == Kind::kAll) return std::ranges::all_of(operands, holds);
  if (kind == Kind::kNot) return std::ranges::none_of(operands, holds);
  if (kind == Kind::kReference) return false;
  std::string_view wanted = value;
  if (value == kTargetProject) wanted = project_id;
  if (value == kTargetUser) wanted = caller.user;
  // Having no project is not being in the project that nobody named.
  return !wanted.empty() && test(caller, wanted);
}

PolicyRule parse_policy_rule(std::string_view text) {
  return text.empty() ? PolicyRule{.kind = RuleKind::kAll} : RuleParser(text).parse();
}

PolicyRule parse_policy_lists(const std::vector<std::vector<std::string>>& lists) {
  PolicyRule any{.kind = lists.empty() ? RuleKind::kAll : RuleKind::kAny};
  for (const auto& checks : lists) {
    if (checks.empty()) continue;
    PolicyRule all{.kind = RuleKind::kAll};
    for (const auto& check : checks) {
      if (rule_words(check).size() != 1) invalid("each item of a list must be a single check");
      all.operands.push_back(parse_check(trim(check)));
    }
    any.operands.push_back(std::move(all));
  }
  return any;
}

}  // namespace berth

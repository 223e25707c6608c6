#include "service/auth/policy.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "service/auth/policy_files.h"

namespace berth {
namespace {

constexpr std::size_t kMaxExpandedDepth = 100;
constexpr std::size_t kMaxExpandedChecks = 10'000;

WrittenRules default_rules(bool new_defaults_only) {
  WrittenRules rules;
  const auto add = [&](const std::string& name, const std::string& text) { rules[name] = {parse_policy_rule(text)}; };
  const std::string or_admin = new_defaults_only ? "" : " or role:admin";
  add("admin_api", "role:admin");
  add("service_api", "role:service" + or_admin);
  add("admin_or_service_api", "role:admin or role:service");
  add("project_reader_api", "role:reader and project_id:%(project_id)s" + or_admin);
  add("admin_or_project_reader_or_service_api", "role:admin or rule:project_reader_api or role:service");
  // Policy files written for older releases of Placement refer to these.
  add("system_admin_api", "role:admin and system_scope:all");
  add("system_reader_api", "role:reader and system_scope:all");
  add("system_or_project_reader", "rule:system_reader_api or rule:project_reader_api");

  const std::pair<const char*, const char*> verbs_by_subject[] = {
      {"berth", "read, schedule, telemetry, admin"},
      {"placement:allocation_candidates", "list"},
      {"placement:allocations", "list, manage, update, delete"},
      {"placement:resource_classes", "list, show, create, update, delete"},
      {"placement:resource_providers", "list, show, create, update, delete, usages"},
      {"placement:resource_providers:aggregates", "list, update"},
      {"placement:resource_providers:allocations", "list"},
      {"placement:resource_providers:inventories", "list, show, create, update, delete"},
      {"placement:resource_providers:traits", "list, update, delete"},
      {"placement:traits", "list, show, update, delete"}};
  for (const auto& [subject, verbs] : verbs_by_subject) {
    for (const auto& verb : split_list(verbs)) add(fmt::format("{}:{}", subject, verb), "rule:admin_or_service_api");
  }
  add("placement:reshaper:reshape", "rule:service_api");
  add("placement:usages", "rule:admin_or_project_reader_or_service_api");
  return rules;
}

std::vector<std::string> rule_names(const WrittenRules& rules) {
  std::vector<std::string> names;
  for (const auto& [name, rule] : rules) names.push_back(name);
  return names;
}

// Replaces references by their rules, so that a request's check has a known cost and cannot fail.
class RuleExpander {
 public:
  explicit RuleExpander(const WrittenRules& rules) : rules_(&rules) {}

  PolicyRule expand(const std::string& name) {
    checks_ = 0;
    return follow(name, 0);
  }

  [[nodiscard]] bool has_reached(const std::string& name) const { return reached_.contains(name); }

 private:
  // Blames the innermost rule that the operator wrote; the defaults alone are sound.
  [[noreturn]] void reject(std::string_view why) const {
    const auto blamed = std::find_if(trail_.rbegin(), trail_.rend(),
                                     [&](const std::string& name) { return !rules_->at(name).place.empty(); });
    invalid("{}: rule {}: {}", rules_->at(*blamed).place, quote(*blamed), why);
  }

  PolicyRule follow(const std::string& name, std::size_t depth) {
    const auto found = rules_->find(name);
    if (found == rules_->end()) reject("there is no rule " + quote(name) + suggestion(name, rule_names(*rules_)));
    if (std::ranges::count(trail_, name) > 0) reject("it is in a cycle: " + join(trail_, " -> ") + " -> " + name);
    reached_.insert(name);
    trail_.push_back(name);
    PolicyRule rule = copy(found->second.rule, depth);
    trail_.pop_back();
    return rule;
  }

  PolicyRule copy(const PolicyRule& rule, std::size_t depth) {
    if (depth > kMaxExpandedDepth) reject(fmt::format("rules nest more than {} deep here", kMaxExpandedDepth));
    if (++checks_ > kMaxExpandedChecks) reject(fmt::format("it makes for more than {} checks", kMaxExpandedChecks));
    if (rule.kind == PolicyRule::Kind::kReference) return follow(rule.value, depth + 1);
    PolicyRule result{.kind = rule.kind, .value = rule.value, .test = rule.test};
    for (const auto& operand : rule.operands) result.operands.push_back(copy(operand, depth + 1));
    return result;
  }

  const WrittenRules* rules_;
  std::vector<std::string> trail_;
  std::set<std::string> reached_;
  std::size_t checks_ = 0;
};

// A misspelt action, or a changed base rule that no action uses, would look like a restriction and be none.
void reject_idle_rules(const WrittenRules& written, const WrittenRules& defaults, const RuleExpander& expander) {
  for (const auto& [name, entry] : written) {
    if (expander.has_reached(name)) continue;
    const auto standard = defaults.find(name);
    if (standard == defaults.end() && name.find(':') != std::string::npos) {
      invalid("{}: rule {}: there is no such action{}", entry.place, quote(name),
              suggestion(name, rule_names(defaults)));
    }
    if (standard != defaults.end() && standard->second.rule != entry.rule) {
      invalid("{}: rule {}: no action uses it, so it would change nothing; most use admin_or_service_api", entry.place,
              quote(name));
    }
  }
}

}  // namespace

bool AccessPolicy::allows(std::string_view action, const Identity& caller, std::string_view project_id) const {
  if (enforce_scope && caller.scope != TokenScope::kProject) return false;
  const auto found = actions.find(action);
  return found != actions.end() && found->second.allows(caller, project_id);
}

AccessPolicy read_policy(Settings& settings) {
  Options& options = settings.own("oslo_policy");
  // These bear only on missing rules and http: checks, and both of those stop the start.
  for (const auto* key :
       {"policy_default_rule", "remote_content_type", "remote_ssl_verify_server_crt", "remote_timeout",
        "remote_ssl_ca_crt_file", "remote_ssl_client_crt_file", "remote_ssl_client_key_file"}) {
    options.has(key);
  }
  AccessPolicy policy{.enforce_scope = options.flag("enforce_scope", true)};
  const WrittenRules defaults = default_rules(options.flag("enforce_new_defaults", true));
  const WrittenRules written = read_policy_files(settings);
  WrittenRules rules = written;
  rules.insert(defaults.begin(), defaults.end());

  RuleExpander expander(rules);
  for (const auto& [name, rule] : defaults) {
    if (name.find(':') != std::string::npos) policy.actions[name] = expander.expand(name);
  }
  reject_idle_rules(written, defaults, expander);
  // A broken rule that nothing uses yet must not lie in wait.
  for (const auto& [name, rule] : written) expander.expand(name);
  return policy;
}

}  // namespace berth

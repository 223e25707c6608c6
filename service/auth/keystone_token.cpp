#include "service/auth/keystone_token.h"

#include "base/dates.h"
#include "base/text.h"

namespace berth {
namespace {

// Tracks every prefix of the path that the pattern so far can cover: users write these, and backtracking can explode.
bool access_path_matches(std::string_view pattern, std::string_view path) {
  std::vector<char> covered(path.size() + 1);
  covered[0] = 1;
  while (!pattern.empty()) {
    const bool is_any_text = pattern.starts_with("**");
    const bool is_tag = pattern.starts_with('{') && pattern.find('}') != std::string_view::npos;
    const bool is_segment = !is_any_text && (is_tag || pattern.starts_with('*'));
    char before = covered[0];
    if (!is_any_text) covered[0] = 0;
    for (std::size_t end = 1; end <= path.size(); ++end) {
      const char here = covered[end];
      if (is_any_text) {
        covered[end] = static_cast<char>(here != 0 || covered[end - 1] != 0);
      } else if (is_segment) {
        covered[end] = static_cast<char>(path[end - 1] != '/' && (before != 0 || covered[end - 1] != 0));
      } else {
        covered[end] = static_cast<char>(before != 0 && path[end - 1] == pattern.front());
      }
      before = here;
    }
    const std::size_t length = is_any_text ? 2 : 1;
    pattern.remove_prefix(is_tag ? pattern.find('}') + 1 : length);
  }
  return covered.back() != 0;
}

}  // namespace

bool KeystoneToken::permits(std::string_view service, std::string_view method, std::string_view path) const {
  // No route has a longer path, and matching runs on an I/O thread.
  constexpr std::size_t kMaxMatchedPath = 1024;
  if (!access_rules) return true;
  return path.size() <= kMaxMatchedPath && std::ranges::any_of(*access_rules, [&](const AccessRule& rule) {
           return rule.service == service && rule.method == method && access_path_matches(rule.path, path);
         });
}

std::optional<KeystoneToken> read_keystone_token(const Json& token) {
  const auto expires_at = parse_iso_time(token["expires_at"].text());
  if (!expires_at || token["user"]["id"].text().empty()) return std::nullopt;
  KeystoneToken result{
      .identity = {.user = token["user"]["id"].text(),
                   .project_id = token["project"]["id"].text(),
                   .domain_id = token["domain"]["id"].text(),
                   .user_domain_id = token["user"]["domain"]["id"].text(),
                   .project_domain_id = token["project"]["domain"]["id"].text(),
                   .is_admin_project = token["is_admin_project"].is_null() || token["is_admin_project"].is_true()},
      .expires_at = *expires_at};
  if (!token["domain"].is_null()) result.identity.scope = TokenScope::kDomain;
  if (!token["system"].is_null()) result.identity.scope = TokenScope::kSystem;
  for (const Json& role : token["roles"].items()) result.identity.roles.push_back(lower(role["name"].text()));
  if (const Json& rules = token["application_credential"]["access_rules"]; !rules.is_null()) {
    auto& list = result.access_rules.emplace();
    for (const Json& rule : rules.items()) {
      list.push_back({rule["service"].text(), rule["method"].text(), rule["path"].text()});
    }
  }
  return result;
}

}  // namespace berth

// Commands that look after the configuration and the database.
#include "base/digest.h"
#include "base/secrecy.h"
#include "base/text.h"
#include "cli/commands.h"
#include "core/registry.h"
#include "service/cloud/watch.h"

namespace berth::cli {

int list_plugins(const Sources& sources) {
  load_config(sources);
  const auto plugins = registered_plugins();
  fmt::print("Filters\n");
  for (const auto& [name, plugin] : plugins) {
    if (plugin.filter != nullptr) fmt::print("  {:<24}{}\n", name, plugin.filter_description);
  }
  fmt::print("Weighers\n");
  for (const auto& [name, plugin] : plugins) {
    if (plugin.weigher != nullptr) fmt::print("  {:<24}{}\n", name, plugin.weigher_description);
  }
  return 0;
}

int check_config(const Sources& sources) {
  const Config config = load_config(sources);
  for (const auto& [name, chain] : config.chains) {
    std::vector<std::string> filters;
    std::vector<std::string> weighers;
    for (const auto& step : chain->filters) filters.push_back(step.name);
    for (const auto& step : chain->weighers) weighers.push_back(fmt::format("{}:{}", step.name, step.multiplier));
    fmt::print("chain {}\n  filters: {}\n  weighers: {}\n", name, join(filters), join(weighers));
  }
  if (!config.ignored_sections.empty())
    fmt::print("Ignored, as other programs' sections: {}\n", join(config.ignored_sections));
  for (const std::string& warning : config.warnings) fmt::print("Warning: {}\n", warning);
  bool reaches_all = true;
  for (const CloudSourceKind& kind : configured_sources(config)) {
    try {
      fmt::print("[{}]: {}.\n", kind.name, kind.make(config, {})->check());
    } catch (const Error& error) {
      fmt::print("Warning: [{}]: {}\n", kind.name, without_declared_secrets(error.what()));
      reaches_all = false;
    }
  }
  // A service that is down must not keep an operator from reloading, so it is no failure.
  fmt::print("The configuration is valid{}.\n",
             reaches_all ? "" : ", but berth cannot read the cloud with it just now");
  return 0;
}

int make_token(const std::string& name, const std::string& role) {
  if (name.empty() || lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.@") != std::string::npos) {
    invalid("a token's name may have letters, digits and - _ . @ only");
  }
  const std::string secret = new_secret();
  // Apart, so that the section can be appended to a file without the secret.
  fmt::print(stderr, "The token, shown only now: {}\n", secret);
  fmt::print("[token:{}]\nrole = {}\nsha256 = {}\n", name, role, sha256_hex(secret));
  return 0;
}

int back_up_database(const Sources& sources, const std::string& target) {
  const std::string database = load_config(sources).database;
  back_up_ledger(database, target);
  fmt::print("Copied {} to {}.\n", describe_database(database), target);
  return 0;
}

int copy_database(const std::string& from, const std::string& to) {
  copy_ledger(from, to);
  fmt::print("Copied {} to {}.\n", describe_database(from), describe_database(to));
  return 0;
}

int check_database(const Sources& sources) {
  const std::string database = load_config(sources).database;
  const auto problems = check_ledger(database);
  for (const auto& problem : problems) fmt::print(stderr, "{}\n", problem);
  if (problems.empty()) fmt::print("{} is sound.\n", describe_database(database));
  return problems.empty() ? 0 : 1;
}

}  // namespace berth::cli

#include "service/auth/policy_files.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <optional>
#include <sstream>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

// A bare ! is a YAML tag on an empty string, which would allow everybody where nobody was meant.
std::string yaml_rule_text(const YAML::Node& node, std::string_view source) {
  const auto at = static_cast<std::size_t>(node.Mark().pos);
  const bool is_quoted = at < source.size() && (source[at] == '"' || source[at] == '\'');
  if (!node.IsScalar() || (node.Scalar().empty() && !is_quoted)) invalid("write the rule as a string, in quotes");
  return node.Scalar();
}

PolicyRule yaml_rule(const YAML::Node& node, std::string_view source) {
  if (!node.IsSequence()) return parse_policy_rule(yaml_rule_text(node, source));
  std::vector<std::vector<std::string>> lists;
  for (const YAML::Node& item : node) {
    auto& checks = lists.emplace_back();
    if (!item.IsSequence()) {
      checks.push_back(yaml_rule_text(item, source));
      continue;
    }
    for (const YAML::Node& check : item) checks.push_back(yaml_rule_text(check, source));
  }
  return parse_policy_lists(lists);
}

class YamlSkipper final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

// Load drops a second document's rules without a word, and LoadAll may never return from a stray comma.
bool has_second_document(const std::string& source) {
  std::istringstream stream(source);
  YAML::Parser parser(stream);
  YamlSkipper skipper;
  parser.HandleNextDocument(skipper);
  return parser.HandleNextDocument(skipper);
}

void add_policy_file(const std::string& path, WrittenRules& rules) {
  const std::string source = decode_text(read_file(path));
  YAML::Node document;
  try {
    document = YAML::Load(source);
    if (has_second_document(source)) invalid("{}: a policy file holds one YAML document, and nothing after it", path);
  } catch (const YAML::Exception& error) {
    invalid("{}:{}: this is neither YAML nor JSON: {}", path, error.mark.line + 1, error.msg);
  }
  if (document.IsNull()) return;
  if (!document.IsMap()) invalid(R"({}: expected lines like "placement:usages": "role:admin")", path);
  for (const auto& entry : document) {
    const std::string place = fmt::format("{}:{}", path, entry.first.Mark().line + 1);
    const std::string& name = entry.first.Scalar();
    try {
      rules[name] = {yaml_rule(entry.second, source), place};
    } catch (const Error& error) {
      invalid("{}: rule {}: {}", place, quote(name), error.what());
    }
  }
}

// The last configuration file's folder is searched first.
std::optional<std::filesystem::path> find_beside_config(const Settings& settings, const std::string& name) {
  for (auto file = settings.files().rbegin(); file != settings.files().rend(); ++file) {
    auto path = std::filesystem::path(*file).parent_path() / name;
    // A dangling link is found, so that reading it fails aloud.
    if (std::filesystem::exists(std::filesystem::symlink_status(path))) return path;
  }
  return std::nullopt;
}

std::vector<std::string> policy_paths(Settings& settings) {
  Options& options = settings.own("oslo_policy");
  std::vector<std::string> paths;
  const std::string named = options.text("policy_file");
  auto file = find_beside_config(settings, named.empty() ? "policy.yaml" : named);
  if (!file && named.empty()) file = find_beside_config(settings, "policy.json");
  if (!file && !named.empty()) options.reject("policy_file", "there is no file " + quote(named));
  if (file) paths.push_back(*file);

  // Unlike other keys, this one adds up when it is repeated.
  std::vector<std::string> folders;
  for (const auto& setting : settings.entries("oslo_policy")) {
    for (auto& name : Options({setting}).list("policy_dirs")) folders.push_back(std::move(name));
  }
  if (!options.has("policy_dirs")) folders.emplace_back("policy.d");
  for (const auto& name : folders) {
    const auto folder = find_beside_config(settings, name);
    if (!folder && name == "policy.d") continue;
    if (!folder) options.reject("policy_dirs", "there is no folder " + quote(name));
    const auto first = std::ssize(paths);
    for (const auto& entry : std::filesystem::directory_iterator(*folder)) {
      if (!entry.is_directory() && !entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
    }
    std::sort(paths.begin() + first, paths.end());
  }
  return paths;
}

}  // namespace

WrittenRules read_policy_files(Settings& settings) {
  WrittenRules rules;
  try {
    for (const auto& path : policy_paths(settings)) add_policy_file(path, rules);
  } catch (const std::filesystem::filesystem_error& error) {
    fail(Fault::kInvalid, cause_of_failed_read(error.code().value()), "cannot read the policy in {}: {}",
         quote(error.path1().string()), error.code().message());
  }
  return rules;
}

}  // namespace berth

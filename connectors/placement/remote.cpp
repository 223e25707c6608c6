#include "connectors/placement/remote.h"

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace berth::transfer {
namespace {

// The first that is set.
std::string environment(std::initializer_list<std::string> names) {
  for (const auto& name : names) {
    const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

// `owner` is USER or PROJECT.
void write_keystone_name(JsonWriter& out, const std::string& owner, const std::string& name) {
  if (const auto id = environment({"OS_" + owner + "_ID"}); !id.empty()) {
    out.field("id", id);
    return;
  }
  if (name.empty()) invalid("OS_PASSWORD is set, but no {} is named in the OS_* variables", lower(owner));
  out.field("name", name).object("domain", [&] {
    const auto domain = environment({"OS_" + owner + "_DOMAIN_NAME"});
    const auto id = environment({"OS_" + owner + "_DOMAIN_ID"});
    if (id.empty() && !domain.empty()) {
      out.field("name", domain);
    } else {
      out.field("id", id.empty() ? "default" : id);
    }
  });
}

std::string password_login_body() {
  JsonWriter user;
  user.object([&] {
    write_keystone_name(user, "USER", environment({"OS_USERNAME"}));
    user.field("password", environment({"OS_PASSWORD"}));
  });
  JsonWriter project;
  project.object([&] { write_keystone_name(project, "PROJECT", environment({"OS_PROJECT_NAME", "OS_TENANT_NAME"})); });
  return fmt::format(
      R"({{"auth":{{"identity":{{"methods":["password"],"password":{{"user":{}}}}},"scope":{{"project":{}}}}}}})",
      std::move(user).take(), std::move(project).take());
}

RemoteOptions with_environment(RemoteOptions options) {
  if (options.client.ca_file.empty()) options.client.ca_file = environment({"OS_CACERT"});
  if (options.session || !options.token.empty()) return options;
  options.token = environment({"OS_TOKEN", "OS_AUTH_TOKEN"});
  if (!options.token.empty()) return options;
  options.token = "admin";
  if (environment({"OS_AUTH_URL"}).empty() || environment({"OS_PASSWORD"}).empty()) return options;
  const KeystoneConfig login{.auth_url = environment({"OS_AUTH_URL"}),
                             .login_body = password_login_body(),
                             .ca_file = options.client.ca_file,
                             .insecure = options.client.insecure,
                             .timeout_seconds = std::chrono::duration<double>(options.client.timeout).count()};
  options.session = std::make_shared<KeystoneSession>(login, options.client.stop);
  return options;
}

}  // namespace

Remote::Remote(RemoteOptions options) : ServiceApi(with_environment(std::move(options))) {}

void Remote::negotiate() {
  constexpr int kOldest = 28;  // The first to show consumers' generations.
  const Json root = get("/");
  const auto& versions = root["versions"].items();
  const std::string newest = versions.empty() ? "" : versions.front()["max_version"].text();
  const auto minor = newest.starts_with("1.") ? parse_integer(newest.substr(2)) : std::nullopt;
  if (!minor) invalid("{} is not a Placement endpoint: it has no version document", url());
  if (*minor < kOldest) invalid("{} offers microversion {}, and 1.{} is needed", url(), newest, kOldest);
  version_ = static_cast<int>(std::min<std::int64_t>(*minor, kNewest));
}

Json Remote::send(const std::string& method, const std::string& path, const std::string& body, int newest) {
  return call(method, path, fmt::format("placement 1.{}", std::min(version_, newest)), body);
}

}  // namespace berth::transfer

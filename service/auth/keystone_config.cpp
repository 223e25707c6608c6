#include "service/auth/keystone_config.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace berth {
namespace {

// The first of an option's names that has a value. All of them count as known.
std::string first_given(Options& options, std::initializer_list<std::string_view> keys) {
  std::string value;
  for (const auto key : keys) {
    std::string text = options.text(key);
    if (value.empty()) value = std::move(text);
  }
  return value;
}

// Its text is what the section needs.
struct MissingKey : std::runtime_error {
  using runtime_error::runtime_error;
};

[[noreturn]] void lacks(const std::string& what) { throw MissingKey(what); }

// oslo.config reads $$ as one dollar sign.
std::string keystone_secret(Options& options, std::string_view key) {
  std::string value = options.secret(key);
  for (auto at = value.find("$$"); at != std::string::npos; at = value.find("$$", at + 1)) value.erase(at, 1);
  return value;
}

// A user or a project: by id, or by name within a domain.
class KeystoneName {
 public:
  KeystoneName(Options& options, const std::string& kind, std::string id, std::string name)
      : kind_(kind),
        id_(std::move(id)),
        name_(std::move(name)),
        domain_id_(options.text(kind + "_domain_id")),
        domain_name_(options.text(kind + "_domain_name")) {
    const std::string default_id = options.text("default_domain_id");
    const std::string default_name = options.text("default_domain_name");
    if (!domain_id_.empty() || !domain_name_.empty()) return;
    domain_id_ = default_id;
    domain_name_ = default_name;
  }

  [[nodiscard]] bool empty() const { return id_.empty() && name_.empty(); }

  void write(JsonWriter& out) const {
    if (!id_.empty()) {
      out.field("id", id_);
      return;
    }
    if (name_.empty()) lacks(kind_ == "user" ? "username or user_id" : "project_name or project_id");
    if (domain_id_.empty() && domain_name_.empty()) lacks(fmt::format("{0}_domain_name or {0}_domain_id", kind_));
    out.field("name", name_).object("domain", [&] {
      domain_id_.empty() ? out.field("name", domain_name_) : out.field("id", domain_id_);
    });
  }

 private:
  std::string kind_;
  std::string id_;
  std::string name_;
  std::string domain_id_;
  std::string domain_name_;
};

void write_application_credential(Options& options, const KeystoneName& user, JsonWriter& out) {
  const std::string id = options.text("application_credential_id");
  const std::string name = options.text("application_credential_name");
  const std::string secret = keystone_secret(options, "application_credential_secret");
  if (id.empty() && name.empty()) lacks("application_credential_id or application_credential_name");
  if (secret.empty()) lacks("application_credential_secret");
  out.key("methods").raw(R"(["application_credential"])");
  out.object("application_credential", [&] {
    out.field("secret", secret);
    if (!id.empty()) {
      out.field("id", id);
    } else {
      out.field("name", name).object("user", [&] { user.write(out); });
    }
  });
}

void write_password(Options& options, const KeystoneName& user, JsonWriter& out) {
  const std::string password = keystone_secret(options, "password");
  if (password.empty()) lacks("password");
  out.key("methods").raw(R"(["password"])");
  out.object("password", [&] {
    out.object("user", [&] {
      user.write(out);
      out.field("password", password);
    });
  });
}

std::string read_login_body(Options& options) {
  const std::string type = lower(first_given(options, {"auth_type", "auth_plugin"}));
  const bool by_password = type.empty() || type == "password" || type == "v3password";
  if (!by_password && type != "v3applicationcredential") {
    options.reject("auth_type", "berth supports password, v3password and v3applicationcredential");
  }
  const KeystoneName user(options, "user", options.text("user_id"), first_given(options, {"username", "user_name"}));
  const KeystoneName project(options, "project", first_given(options, {"project_id", "tenant_id"}),
                             first_given(options, {"project_name", "tenant_name"}));
  const bool on_system = !options.text("system_scope").empty();
  if (on_system && (options.text("system_scope") != "all" || !project.empty())) {
    options.reject("system_scope", "it must be all, with no project beside it");
  }
  return json_object([&](JsonWriter& out) {
    out.object("auth", [&] {
      out.object("identity",
                 [&] { (by_password ? write_password : write_application_credential)(options, user, out); });
      if (!by_password) return;  // An application credential carries its scope.
      out.object("scope", [&] {
        on_system ? out.key("system").raw(R"({"all":true})") : out.object("project", [&] { project.write(out); });
      });
    });
  });
}

// Any key that neither this nor the reader asks for stops the start, since it might be a safeguard.
void screen_other_keystone_keys(Settings& settings, const std::string& section) {
  Options& options = settings.own(section);
  // Tokens are cached in this process alone, so there is no memcached to reach or to protect.
  for (const auto& setting : settings.entries(section)) {
    if (setting.key.starts_with("memcache") || setting.value.empty()) options.has(setting.key);
  }
  for (const auto* key : {"cache", "include_service_catalog", "signing_dir", "revocation_cache_time", "log_name",
                          "collect_timing", "split_loggers"}) {
    options.has(key);
  }
  if (options.flag("delay_auth_decision", false)) {
    options.reject("delay_auth_decision", "berth does not support it: a request without a valid token is refused");
  }
  const std::string bind = lower(options.text("enforce_token_bind"));
  if (!bind.empty() && bind != "permissive" && bind != "disabled") {
    options.reject("enforce_token_bind", "berth does not support token binding");
  }
  const std::string version = lower(options.text("auth_version"));
  if (!version.empty() && !version.starts_with("v3") && !version.starts_with('3')) {
    options.reject("auth_version", "berth supports only v3");
  }
}

KeystoneConfig read_login(Options& options, double timeout_seconds) {
  const std::string auth_url = read_service_url(options, "auth_url");
  if (auth_url.empty()) lacks("auth_url");
  for (const auto* key : {"www_authenticate_uri", "auth_uri"}) read_service_url(options, key);
  const NumberRule timeout{options.number("timeout", {timeout_seconds, 0.01, 3600}), 0.01, 3600};
  const auto interfaces = split_list(lower(first_given(options, {"interface", "valid_interfaces"})));
  KeystoneConfig config{.auth_url = auth_url,
                        .public_url = first_given(options, {"www_authenticate_uri", "auth_uri", "auth_url"}),
                        .login_body = read_login_body(options),
                        .interface = interfaces.empty() ? "internal" : interfaces.front(),
                        .region = first_given(options, {"region_name", "os_region_name"}),
                        .ca_file = read_pem_path(options, "cafile"),
                        .certificate = read_pem_path(options, "certfile"),
                        .key = read_pem_path(options, "keyfile"),
                        .insecure = options.flag("insecure", false),
                        .timeout_seconds = options.number("http_connect_timeout", timeout),
                        .retries = static_cast<int>(options.integer("http_request_max_retries", {3, 0, 100})),
                        .cache_seconds = options.number("token_cache_time", {300, -1, 1e9}),
                        .cache_size = static_cast<std::size_t>(options.integer("token_cache_size", {10'000, 1, 1e7})),
                        .service_type = options.text("service_type", "placement"),
                        .service_roles = split_list(lower(options.text("service_token_roles", "service"))),
                        .service_roles_required = options.flag("service_token_roles_required", false)};
  if (config.interface.ends_with("url")) config.interface.resize(config.interface.size() - 3);  // As in internalURL.
  if (config.certificate.empty() && !config.key.empty()) options.reject("keyfile", "it needs a certfile");
  if (config.key.empty()) config.key = config.certificate;
  return config;
}

}  // namespace

std::string read_service_url(Options& options, std::string_view key) {
  std::string url = options.text(key);
  const bool is_http = url.starts_with("http://") || url.starts_with("https://");
  if (!url.empty() && (!is_http || url.ends_with("//") || url.find_first_of("@\"?# \t\n") != std::string::npos)) {
    options.reject(key, "write it like https://cloud.example:5000/v3, with no user name or password");
  }
  return url;
}

std::string read_pem_path(Options& options, std::string_view key) {
  std::string path = options.text(key);
  try {
    if (!path.empty()) read_file(path);
  } catch (const Error& error) {
    options.reject(key, error.what(), error.cause());
  }
  return path;
}

KeystoneConfig read_keystone(Settings& settings, const std::string& section, double timeout_seconds) {
  screen_other_keystone_keys(settings, section);
  try {
    return read_login(settings.own(section), timeout_seconds);
  } catch (const MissingKey& missing) {
    invalid("[{}] needs {}", section, missing.what());
  }
}

}  // namespace berth

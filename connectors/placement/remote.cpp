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

std::string log_in(const http::ClientOptions& options) {
  std::string url = environment({"OS_AUTH_URL"});
  while (url.ends_with('/')) url.pop_back();
  if (!url.ends_with("/v3")) url += "/v3";
  const auto response =
      http::Client(url, options)
          .send({"POST", "/auth/tokens?nocatalog", {{"content-type", "application/json"}}, password_login_body()});
  const auto token = http::find_header(response.headers, "x-subject-token");
  if (!token) fail(Fault::kUnauthenticated, "Keystone at {} refused the login with status {}", url, response.status);
  return std::string(*token);
}

RemoteOptions with_environment(RemoteOptions options) {
  if (options.token.empty()) options.token = environment({"OS_TOKEN", "OS_AUTH_TOKEN"});
  if (options.client.ca_file.empty()) options.client.ca_file = environment({"OS_CACERT"});
  return options;
}

std::string reason_in(const http::Response& response) {
  if (response.status == 401) return "give --token, or load the OS_* variables of an administrator";
  try {
    const Json body = Json::parse(response.body);
    if (const auto& errors = body["errors"].items(); !errors.empty()) {
      return join(split_list(errors.front()["detail"].text(), "\n"), " ");
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a proxy's page is shown as it is.
  }
  return quote(response.body);
}

}  // namespace

Remote::Remote(RemoteOptions options)
    : options_(with_environment(std::move(options))), client_(options_.url, options_.client) {
  if (!options_.token.empty()) return;
  logged_in_ = !environment({"OS_AUTH_URL"}).empty() && !environment({"OS_PASSWORD"}).empty();
  options_.token = logged_in_ ? log_in(options_.client) : "admin";
}

Remote::Remote(const Remote& other)
    : options_(other.options_),
      client_(options_.url, options_.client),
      logged_in_(other.logged_in_),
      version_(other.version_) {}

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
  const auto exchange = [&] {
    http::Headers headers{{"accept", "application/json"},
                          {"x-auth-token", options_.token},
                          {"openstack-api-version", fmt::format("placement 1.{}", std::min(version_, newest))}};
    if (!body.empty()) headers.emplace_back("content-type", "application/json");
    return client_.send({method, path, std::move(headers), body});
  };
  http::Response response = exchange();
  // A large fleet may take longer than a token lasts.
  if (response.status == 401 && logged_in_) {
    options_.token = log_in(options_.client);
    response = exchange();
  }
  if (response.status / 100 != 2) {
    fail(response.status == 404 ? Fault::kNotFound : Fault::kUnavailable, "{} answered {} {} with {}: {}", url(),
         method, path, response.status, reason_in(response));
  }
  try {
    return response.body.empty() ? Json() : Json::parse(response.body);
  } catch (const Error&) {
    fail(Fault::kUnavailable, "{} answered {} {} with something other than JSON", url(), method, path);
  }
}

}  // namespace berth::transfer

#include "api/authenticator.h"

#include <arpa/inet.h>

#include "base/digest.h"
#include "base/text.h"

namespace berth {
namespace {

// By its spelling alone: a name that merely resolves to loopback is how a web page reaches a local service.
bool names_loopback(std::string_view authority) {
  const bool bracketed = authority.starts_with('[');
  const std::string host =
      lower(bracketed ? authority.substr(1, authority.find(']') - 1) : authority.substr(0, authority.find(':')));
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

Identity local_caller(const Call& call) {
  const auto host = call.header("host");
  if (host && !names_loopback(*host)) {
    fail(Fault::kForbidden, "Host: {} is not this machine, and auth_strategy is none.", quote(*host));
  }
  if (const auto origin = call.header("origin")) {
    const auto own = fmt::format("{}://{}", call.request.peer.tls ? "https" : "http", host.value_or(""));
    if (!equal_ignoring_case(*origin, own)) {
      fail(Fault::kForbidden, "Origin: {} is another site, and auth_strategy is none.", quote(*origin));
    }
  }
  return {.user = "local", .roles = {"admin", "service"}};
}

Identity token_holder(const Call& call) {
  auto token = call.header("x-auth-token");
  // Prometheus can send no other header.
  if (const auto bearer = call.header("authorization"); !token && bearer && lower(bearer->substr(0, 7)) == "bearer ") {
    token = trim(bearer->substr(7));
  }
  if (!token) fail(Fault::kUnauthenticated, "Send a token in X-Auth-Token.");
  const auto found = call.config->auth.tokens.find(sha256_hex(*token));
  if (found == call.config->auth.tokens.end()) fail(Fault::kUnauthenticated, "The token is not valid.");
  return {.user = found->second.name, .roles = found->second.roles};
}

// It believes whatever the caller says, as Placement's test mode does.
Identity self_declared(const Call& call) {
  const auto token = call.header("x-auth-token");
  if (!token) fail(Fault::kUnauthenticated, "Send USER or USER:PROJECT in X-Auth-Token.");
  const auto colon = token->find(':');
  const std::string_view user = token->substr(0, colon);
  const std::string_view project = colon == std::string_view::npos ? "" : token->substr(colon + 1);
  Identity caller{.user = std::string(user),
                  .roles = split_list(lower(call.header("x-roles").value_or(user == "admin" ? "admin" : "")), ","),
                  .domain_id = std::string(call.header("x-domain-id").value_or(""))};
  if (!call.header("openstack-system-scope").value_or("").empty()) {
    caller.scope = TokenScope::kSystem;
  } else if (!caller.domain_id.empty()) {
    caller.scope = TokenScope::kDomain;
  } else {
    caller.project_id = call.header("x-project-id").value_or(project.empty() ? user : project);
  }
  return caller;
}

}  // namespace

std::optional<Identity> Authenticator::authenticate(const Call& call, Waiting waiting) {
  const AuthConfig& auth = call.config->auth;
  if (auth.strategy == AuthStrategy::kNone) return local_caller(call);
  if (auth.strategy == AuthStrategy::kToken) return token_holder(call);
  if (auth.strategy == AuthStrategy::kNoAuth2) return self_declared(call);
  return keystone_for(auth.keystone)
      ->authenticate({call.header("x-auth-token"), call.header("x-service-token"), call.request.method,
                      call.config->placement.url_prefix, call.path},
                     waiting);
}

std::shared_ptr<Keystone> Authenticator::keystone_for(const std::shared_ptr<const KeystoneConfig>& config) {
  const std::scoped_lock lock(mutex_);
  if (config != config_) {
    // A reload that leaves these settings alone keeps the cache, which may be all there is during an outage.
    if (!config_ || *config != *config_) keystone_ = std::make_shared<Keystone>(*config, connect_(*config));
    config_ = config;
  }
  return keystone_;
}

void add_challenge(const Call& call, const Problem& problem, bool in_keystones_shape, Response& response) {
  const auto& keystone = call.config->auth.keystone;
  if (problem.status != 401 || !keystone) return;
  if (in_keystones_shape) {
    response = json_response(401, [&](JsonWriter& out) {
      out.object("error",
                 [&] { out.field("code", 401).field("title", "Unauthorized").field("message", problem.detail); });
    });
  }
  response.headers.emplace_back("www-authenticate", fmt::format(R"(Keystone uri="{}")", keystone->public_url));
}

}  // namespace berth

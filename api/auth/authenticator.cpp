#include "api/auth/authenticator.h"

#include <arpa/inet.h>

#include "api/auth/secrets.h"
#include "core/text.h"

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

std::vector<std::string> roles_with(Access access) {
  if (access == Access::kRead) return {"admin", "scheduler", "reader"};
  if (access == Access::kSchedule) return {"admin", "scheduler"};
  if (access == Access::kTelemetry) return {"admin", "telemetry"};
  return {"admin"};
}

}  // namespace

Identity authenticate(const Call& call) {
  if (call.config->auth.strategy == AuthStrategy::kNoAuth2) {
    const auto token = call.header("x-auth-token");
    if (!token) fail(Fault::kUnauthenticated, "Send a token in X-Auth-Token.");
    const std::string user(token->substr(0, token->find(':')));
    return {.user = user, .roles = split_list(lower(call.header("x-roles").value_or(user == "admin" ? "admin" : "")))};
  }
  return call.config->auth.strategy == AuthStrategy::kNone ? local_caller(call) : token_holder(call);
}

void authorise(const Call& call, Access access) {
  if (call.identity.has_role("admin")) return;
  const auto roles = roles_with(access);
  if (std::ranges::any_of(roles, [&](const auto& role) { return call.identity.has_role(role); })) return;
  fail(Fault::kForbidden, "This needs one of the roles {}.", join(roles));
}

}  // namespace berth

#include "api/access.h"

#include "base/text.h"

namespace berth {
namespace {

std::vector<std::string> roles_with(Access access) {
  if (access == Access::kRead) return {"admin", "scheduler", "reader"};
  if (access == Access::kSchedule) return {"admin", "scheduler"};
  if (access == Access::kTelemetry) return {"admin", "telemetry"};
  if (access == Access::kObserve) return {"admin", "telemetry", "scheduler"};
  return {"admin"};
}

bool has_fixed_access(const Identity& caller, Access access) {
  return caller.has_role("admin") ||
         std::ranges::any_of(roles_with(access), [&](const auto& role) { return caller.has_role(role); });
}

Access access_for(std::string_view action) {
  if (action.ends_with(":list") || action.ends_with(":show") || action.ends_with(":usages")) return Access::kRead;
  return action.starts_with("placement:allocations:") ? Access::kSchedule : Access::kAdmin;
}

std::string_view action_for(Access access) {
  if (access == Access::kRead) return "berth:read";
  if (access == Access::kSchedule) return "berth:schedule";
  return access == Access::kTelemetry || access == Access::kObserve ? "berth:telemetry" : "berth:admin";
}

}  // namespace

void enforce_policy(const Call& call, std::string_view action, std::string_view project_id) {
  const auto& policy = call.config->auth.policy;
  // Only usages are asked of a project. Any other action is taken in the caller's own.
  if (action != "placement:usages") project_id = call.identity.project_id;
  if (policy ? policy->allows(action, call.identity, project_id)
             : has_fixed_access(call.identity, access_for(action))) {
    return;
  }
  fail(Fault::kForbidden, "Policy does not allow {} to be performed.", action);
}

void authorise(const Call& call, Access access) {
  if (call.config->auth.policy) {
    enforce_policy(call, action_for(access), {});
  } else if (!has_fixed_access(call.identity, access)) {
    fail(Fault::kForbidden, "This needs one of the roles {}.", join(roles_with(access)));
  }
}

Identity admit_external(const Call& call) {
  const http::Peer& peer = call.request.peer;
  if (!peer.certified && !call.config->external_clients.contains(peer.address)) {
    fail(Fault::kForbidden,
         "This route takes no token. It needs a client certificate that [api] tls_client_ca signed, or {} in [api] "
         "external_clients.",
         peer.address);
  }
  return {.user = "external"};
}

}  // namespace berth

#include "api/auth/policy.h"

namespace berth {

void enforce_policy(const Call& call, std::string_view action, std::string_view /*project_id*/) {
  if (!call.identity.has_role("admin")) fail(Fault::kForbidden, "Policy does not allow {} to be performed.", action);
}

}  // namespace berth

#pragma once

#include "api/call.h"

namespace berth {

// Throws Error unless the caller may take one of Placement's actions. `project_id` is the one asked about, if any.
void enforce_policy(const Call& call, std::string_view action, std::string_view project_id);

}  // namespace berth

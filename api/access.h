// Decides whether a known caller may go on. Each function throws Error if not.
#pragma once

#include "api/route.h"

namespace berth {

// For one of Placement's actions. `project_id` is the one asked about, if any.
void enforce_policy(const Call& call, std::string_view action, std::string_view project_id);

// For one of berth's own routes.
void authorise(const Call& call, Access access);

// For the routes of other schedulers, which send no token, under any strategy but none.
Identity admit_external(const Call& call);

}  // namespace berth

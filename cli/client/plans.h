// Making and following plans.
#pragma once

#include "cli/client/verbs.h"

namespace berth::cli {

std::vector<ClientVerb> plan_verbs();
// Posts the flags of a plan to that route, and prints the reply.
ClientStatus ask_for_plan(Remote& remote, const std::string& target);

}  // namespace berth::cli

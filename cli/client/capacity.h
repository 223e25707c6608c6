// What fits, what may fail, and reservations.
#pragma once

#include "cli/client/verbs.h"

namespace berth::cli {

std::vector<ClientVerb> capacity_verbs();

}  // namespace berth::cli

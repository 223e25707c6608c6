// The verbs of `berth maintenance`.
#pragma once

#include "cli/client/verbs.h"

namespace berth::cli {

std::vector<ClientVerb> maintenance_verbs();

}  // namespace berth::cli

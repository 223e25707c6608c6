// The client's verbs for the cloud that berth follows.
#pragma once

#include "cli/client/verbs.h"

namespace berth::cli {

std::vector<ClientVerb> cloud_verbs();

}  // namespace berth::cli

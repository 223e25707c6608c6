#pragma once

#include "service/scheduler/chain.h"
#include "service/settings/settings.h"

namespace berth {

// The built-in chains, and one for each [chain:NAME]. Throws Error, naming the file and line.
Chains read_chains(Settings& settings);

}  // namespace berth

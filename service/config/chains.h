#pragma once

#include <map>
#include <memory>
#include <string>

#include "service/config/settings.h"
#include "service/scheduler/chain.h"

namespace berth {

// The built-in chains, and one for each [chain:NAME]. Throws Error, naming the file and line.
std::map<std::string, std::shared_ptr<const Chain>> read_chains(Settings& settings);

}  // namespace berth

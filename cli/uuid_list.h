#pragma once

#include <string>
#include <vector>

#include "base/uuid.h"

namespace berth::cli {

// Every UUID in a saved list, be it bare lines, a table, CSV or JSON. Throws Error at one that is cut or mistyped.
std::vector<Uuid> uuids_in_list(std::string text);

}  // namespace berth::cli

// Finds allocations whose consumers no longer exist.
#pragma once

#include "api/call.h"

namespace berth::transfer {

Outcome post_audit(Call& call);

// Every UUID in a saved list, be it bare lines, a table, CSV or JSON. Throws Error at one that is cut or mistyped.
std::vector<Uuid> uuids_in_list(std::string text);

}  // namespace berth::transfer

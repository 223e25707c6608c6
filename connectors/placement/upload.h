// Writes a ledger into a Placement through its API.
#pragma once

#include "connectors/placement/contents.h"
#include "connectors/placement/remote.h"

namespace berth::transfer {

// Writes only what differs, so a second run finishes a first that failed. What only the target has is deleted if
// `prune` is set; otherwise it throws Error before writing anything.
void upload(Remote& remote, const Contents& wanted, bool prune);

}  // namespace berth::transfer

// Finds the changes in a Placement that raise no provider's generation.
//
// Deleting a consumer's allocations raises none, and nor does replacing them raise that of a provider which they leave.
// Setting aggregates raises none before microversion 1.19.
#pragma once

#include "connectors/placement/remote.h"
#include "core/fleet.h"

namespace berth::transfer {

// Of the `unchanged` providers, which the fleet has, those whose use or aggregates differ there all the same. A request
// for candidates gives the use of every tree that has room. The full ones, and all aggregates, take turns by `round`.
std::vector<Uuid> find_unannounced(Remote& remote, const Fleet& fleet, std::span<const Uuid> unchanged,
                                   std::size_t round);

}  // namespace berth::transfer

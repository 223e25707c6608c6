// Turns what the mirror has read into steps for the ledger.
#pragma once

#include "connectors/placement/contents.h"
#include "service/cloud/reconciler.h"

namespace berth::transfer {

// Keeps what the operator has set on the provider. Unless `has_its_claims`, it also keeps the inventories that are in
// use, and is marked to be read again.
CloudStep record_provider(const Provider& there, bool has_its_claims);
CloudStep forget_provider(const Provider& here);
std::vector<CloudStep> record_names(const Fleet& fleet, const std::map<NameKind, std::set<std::string>>& there);

// Whether the newcomer holds just what the other did until now, as the stand-in of one of Nova's migrations would.
bool could_stand_in(const Consumer& newcomer, const Consumer& instance);

// `read` are consumers as they now are; one with no allocations has gone. The mirror sees only states, so these steps
// retell the writes of a migration that lead to them. `is_first_sight` says that nothing shows when they were placed.
std::vector<CloudStep> record_consumers(const Fleet& fleet, std::map<Uuid, Consumer> read, bool is_first_sight);

}  // namespace berth::transfer

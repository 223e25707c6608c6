// Puts a fleet together from what a store has read, and takes one apart. What does not add up throws Error.
#pragma once

#include "core/fleet.h"
#include "db/net_changes.h"

namespace berth::db {

using ProvidersByUuid = std::map<Uuid, Cow<Provider>>;

void apply_provider_changes(ProvidersByUuid& providers, const NetChanges& journal);
void add_providers(ProvidersByUuid providers, Fleet& fleet);
// Those of the journal are added too, and must not be among `consumers`.
void add_consumers(std::vector<Cow<Consumer>> consumers, const NetChanges& journal, Fleet& fleet);
Fleet fleet_from(NetChanges net);

std::vector<Change> changes_to_build(const Fleet& fleet);
// The allocations that name an inventory which their provider lacks, in words.
std::vector<std::string> missing_inventories(const Fleet& fleet);

}  // namespace berth::db

// Placement's answers as the ledger's types. Each function throws Error, which is kNotFound if the provider has gone.
#pragma once

#include "connectors/placement/contents.h"
#include "connectors/placement/remote.h"

namespace berth::transfer {

// Every provider's UUID, name, parent and generation.
std::vector<Provider> list_providers(Remote& remote);
// Adds its inventories, traits and aggregates, all sorted.
Provider read_provider(Remote& remote, Provider listed);
std::vector<Uuid> read_aggregates(Remote& remote, const Uuid& provider);
// The provider's consumers, each with its generation and with what it holds there alone.
std::vector<Consumer> read_shares(Remote& remote, const Uuid& provider);
// It has no allocations if it has gone.
Consumer read_consumer(Remote& remote, const Uuid& uuid);
std::map<NameKind, std::set<std::string>> read_names(Remote& remote);

}  // namespace berth::transfer

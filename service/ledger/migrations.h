// Nova's migrations, as Placement's API shows them.
//
// One write empties the instance and gives its claim to a new consumer, the stand-in. The instance then claims its
// target. At the end the stand-in is deleted, or hands the claim back. Nothing else marks it, so that shape must.
#pragma once

#include "service/ledger/transaction.h"

namespace berth {

// Null unless the instance is migrating.
const Consumer* stand_in_of(const Fleet& fleet, const Uuid& instance);

// Before a write of these consumers: keeps what berth knows of each through a migration, or through its undoing.
void carry_descriptions(Transaction& transaction, std::vector<Consumer>& consumers);

// Deletes the consumer, and ends the migration for which it stood in.
void release(Transaction& transaction, const Consumer& consumer);

}  // namespace berth

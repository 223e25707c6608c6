// Moves changes from the journal into the plain tables.
#pragma once

#include "db/net_changes.h"
#include "db/sqlite/connection.h"

namespace berth::db {

// The caller holds a write transaction.
void write_to_tables(Connection& connection, const NetChanges& net);

}  // namespace berth::db

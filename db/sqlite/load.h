// Builds a fleet from the plain tables and the journal, without writing. It reads every format so far.
#pragma once

#include "core/fleet.h"
#include "db/sqlite/connection.h"

namespace berth::db {

// Nodes are numbered by name, however much of the journal has been folded. The caller holds a transaction.
// Throws Error if the rows do not make a ledger.
Fleet load_fleet(Connection& connection);

}  // namespace berth::db

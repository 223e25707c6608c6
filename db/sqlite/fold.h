// Moves changes from the journal into the plain tables.
#pragma once

#include "db/sqlite/connection.h"

namespace berth::db {

// Folds the oldest rows until their weights reach `budget`, deletes them, and returns their weight.
// The caller holds a write transaction.
std::int64_t fold_journal(Connection& connection, std::int64_t budget);

}  // namespace berth::db

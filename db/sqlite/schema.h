// The tables of a ledger file, and how to tell that a file is one.
#pragma once

#include "db/sqlite/connection.h"

namespace berth::db {

// 0 for a database with nothing in it. Throws Error if it is another program's, or a newer berth's.
std::int64_t format_of(Connection& connection);
std::int64_t latest_format();
// Brings the database to the latest format, in one transaction.
void migrate(Connection& connection);

}  // namespace berth::db

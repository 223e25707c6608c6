// Damage to a database's files that SQLite would pass over in silence, and then make permanent.
#pragma once

#include <string>

namespace berth::db {

// Throws Error. It only reads, and is right beside a running server. Call it before this process connects to `file`,
// since closing a descriptor drops SQLite's locks.
void check_files(const std::string& file);

}  // namespace berth::db

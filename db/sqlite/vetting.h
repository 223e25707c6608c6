// Reads a file that may be damaged, newer or another program's, without changing it. A refusal says what to do next.
#pragma once

#include <optional>

#include "core/fleet.h"
#include "db/sqlite/connection.h"

namespace berth::db {

// Read-only. Throws Error unless the file is empty, or a ledger in a format that this berth knows.
Connection open_reader(const std::string& file, const std::string& vfs = {});

// Runs one of SQLite's own checks, and throws Error with what it finds.
void check_pages(Connection& reader, const char* pragma);

// Like `load_fleet`, with a remedy in its errors.
Fleet load_unvetted_fleet(Connection& reader);

// Checks all of the file, and throws Error if it is unsound. Returns its fleet, unless the file is empty.
std::optional<Fleet> vet_file(const std::string& file, const std::string& vfs = {});

}  // namespace berth::db

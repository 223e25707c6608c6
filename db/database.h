// A ledger by its name: a postgresql:// URL, or else the path of an SQLite file. These throw Error.
#pragma once

#include "core/store.h"

namespace berth {

bool is_database_file(std::string_view database);
// Without any password.
std::string describe_database(const std::string& database);

// Creates an empty ledger if there is none.
std::unique_ptr<Store> open_store(const std::string& database);

// These only read their source, and may run beside its servers.
Fleet read_ledger(const std::string& database);
// `to` must be new or empty.
void copy_ledger(const std::string& from, const std::string& to);
// Into a new SQLite file.
void back_up_ledger(const std::string& database, const std::string& to);
// What is wrong with it; empty if nothing is.
std::vector<std::string> check_ledger(const std::string& database);

}  // namespace berth

// The ledger in one SQLite file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/store.h"

namespace berth {

// Creates the file if there is none. Throws Error, leaving the file as it was, if another server has it open, or if
// it is corrupt, of a newer format, or not berth's. `vfs` names the SQLite VFS; empty for the usual one.
std::unique_ptr<Store> open_sqlite_store(const std::string& path, const std::string& vfs = {});

// These three only read `path`, and may run beside a server that is writing to it. They throw Error.
Fleet read_sqlite_ledger(const std::string& path);
// A consistent copy. An existing `to` is refused, and so is a corrupt `path`.
void back_up_sqlite(const std::string& path, const std::string& to);
// What is wrong with the file or the ledger in it; empty if nothing is.
std::vector<std::string> check_sqlite(const std::string& path);

}  // namespace berth

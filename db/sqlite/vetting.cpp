#include "db/sqlite/vetting.h"

#include <future>

#include "base/text.h"
#include "db/damage.h"
#include "db/sqlite/files.h"
#include "db/sqlite/load.h"
#include "db/sqlite/schema.h"

namespace berth::db {
namespace {

// A missing table or column is SQLITE_ERROR. Permissions, locks and a failing disk say nothing about the contents.
[[noreturn]] void refuse_for(const SqliteError& error) {
  const int result = error.result() & 0xFF;
  if (result == SQLITE_NOTADB) fail_foreign();
  if (result == SQLITE_CORRUPT || result == SQLITE_ERROR) fail_corrupt(error.what());
  throw error;
}

}  // namespace

Connection open_reader(const std::string& file, const std::string& vfs) {
  check_files(file);
  try {
    Connection reader(file, SQLITE_OPEN_READONLY, vfs);
    format_of(reader);
    return reader;
  } catch (const SqliteError& error) {
    refuse_for(error);
  }
}

void check_pages(Connection& reader, const char* pragma) {
  std::vector<std::string> complaints;
  try {
    for (Rows rows = reader.query(pragma); rows.next() && rows.bytes(0) != "ok";) {
      for (auto& line : split_list(rows.bytes(0), "\n")) {
        if (!line.starts_with("*** in database")) complaints.push_back(std::move(line));
      }
    }
  } catch (const SqliteError& error) {
    if (complaints.empty()) refuse_for(error);
  }
  if (!complaints.empty()) fail_corrupt(join(complaints, "; "));
}

Fleet load_unvetted_fleet(Connection& reader) {
  try {
    return load_fleet(reader);
  } catch (const SqliteError& error) {
    refuse_for(error);
  } catch (const Error& error) {
    fail_corrupt(error.what());
  } catch (const std::logic_error& error) {
    fail_corrupt(error.what());
  }
}

std::optional<Fleet> vet_file(const std::string& file, const std::string& vfs) {
  Connection reader = open_reader(file, vfs);
  const SqlTransaction snapshot(reader, SqlTransaction::Mode::kRead);
  auto check = std::async(std::launch::async, [&] {
    Connection checker(file, SQLITE_OPEN_READONLY, vfs);
    check_pages(checker, "PRAGMA quick_check(1)");
  });
  std::optional<Fleet> fleet;
  try {
    if (format_of(reader) > 0) fleet = load_unvetted_fleet(reader);
  } catch (const std::exception&) {
    check.get();  // Its complaint names the cause.
    throw;
  }
  check.get();
  return fleet;
}

}  // namespace berth::db

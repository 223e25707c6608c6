#include "db/database.h"

#include <filesystem>

#include "base/error.h"
#include "db/assembly.h"
#include "db/postgres/store.h"
#include "db/sqlite/store.h"

namespace berth {

bool is_database_file(std::string_view database) {
  if (is_postgres_url(database)) return false;
  // Taken for a path, it would be shown with its password.
  if (const auto scheme = database.find("://"); scheme != std::string_view::npos) {
    invalid("a database is a file or a postgresql:// URL, not {}://", database.substr(0, scheme));
  }
  return true;
}

std::string describe_database(const std::string& database) {
  return is_database_file(database) ? database : describe_postgres(database);
}

std::unique_ptr<Store> open_store(const std::string& database) {
  return is_database_file(database) ? open_sqlite_store(database) : open_postgres_store(database);
}

Fleet read_ledger(const std::string& database) {
  return is_database_file(database) ? read_sqlite_ledger(database) : read_postgres_ledger(database);
}

void copy_ledger(const std::string& from, const std::string& to) {
  const auto changes = db::changes_to_build(read_ledger(from));
  const auto target = open_store(to);
  if (!db::changes_to_build(target->load()).empty()) {
    fail(Fault::kConflict, "{} is not empty; copy into a new file or database", describe_database(to));
  }
  target->commit(changes);
}

void back_up_ledger(const std::string& database, const std::string& to) {
  if (!is_database_file(to)) invalid("a backup is a file; use berth db copy to fill a database");
  if (is_database_file(database)) {
    back_up_sqlite(database, to);
    return;
  }
  if (std::error_code ignored; std::filesystem::exists(to, ignored))
    fail(Fault::kConflict, Cause::kFileExists, "{} already exists", to);
  copy_ledger(database, to);
}

std::vector<std::string> check_ledger(const std::string& database) {
  return is_database_file(database) ? check_sqlite(database) : db::missing_inventories(read_postgres_ledger(database));
}

}  // namespace berth

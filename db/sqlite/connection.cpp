#include "db/sqlite/connection.h"

#include <limits>

namespace berth::db {

void throw_last_error(sqlite3* handle) { throw SqliteError(sqlite3_extended_errcode(handle), sqlite3_errmsg(handle)); }

void Rows::check(int result) const {
  if (result != SQLITE_OK) throw SqliteError(result, sqlite3_errstr(result));
}

void Rows::bind(int at, std::int64_t value) { check(sqlite3_bind_int64(statement_, at, value)); }

void Rows::bind(int at, double value) { check(sqlite3_bind_double(statement_, at, value)); }

void Rows::bind(int at, std::string_view text) {
  // A null pointer would bind NULL.
  check(sqlite3_bind_text64(statement_, at, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Rows::bind(int at, Blob blob) {
  check(blob.bytes.empty() ? sqlite3_bind_null(statement_, at)
                           : sqlite3_bind_blob64(statement_, at, blob.bytes.data(), blob.bytes.size(), SQLITE_STATIC));
}

bool Rows::next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) throw_last_error(sqlite3_db_handle(statement_));
  return result == SQLITE_ROW;
}

double Rows::real(int column) const {
  // SQLite stores NaN as NULL.
  return is_null(column) ? std::numeric_limits<double>::quiet_NaN() : sqlite3_column_double(statement_, column);
}

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  if (data == nullptr) return {};
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Uuid Rows::uuid(int column) const {
  const auto parsed = Uuid::parse(bytes(column));
  if (!parsed) fail(Fault::kUnavailable, "column {} is corrupt: not a UUID", sqlite3_column_name(statement_, column));
  return *parsed;
}

Connection::Connection(const std::string& path, int flags, const std::string& vfs) {
  constexpr int kBusyTimeoutMs = 5000;
  // Statistics cost a global lock for each allocation. If SQLite is in use already, they just stay on.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, vfs.empty() ? nullptr : vfs.c_str());
  handle_.reset(opened);
  if (result != SQLITE_OK) throw_last_error(opened);
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
}

void Connection::execute(const std::string& script) {
  if (sqlite3_exec(handle(), script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw_last_error(handle());
}

sqlite3_stmt* Connection::prepared(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v3(handle(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK) {
    throw_last_error(handle());
  }
  statements_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

std::int64_t Connection::integer(const char* sql) {
  Rows rows = query(sql);
  return rows.next() ? rows.integer(0) : 0;
}

std::string Connection::text(const char* sql) {
  Rows rows = query(sql);
  return rows.next() ? rows.text(0) : std::string();
}

SqlTransaction::SqlTransaction(Connection& connection, Mode mode) : connection_(connection) {
  connection_.run(mode == Mode::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

SqlTransaction::~SqlTransaction() {
  if (sqlite3_get_autocommit(connection_.handle()) == 0) {
    sqlite3_exec(connection_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace berth::db

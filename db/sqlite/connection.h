// A thin layer over SQLite's C interface. For one thread at a time. Every failure throws.
#pragma once

#include <sqlite3.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/error.h"
#include "base/symbol.h"
#include "base/uuid.h"

namespace berth::db {

class SqliteError : public Error {
 public:
  SqliteError(int result, const std::string& detail) : Error(Fault::kUnavailable, detail), result_(result) {}

  // SQLite's extended result code.
  [[nodiscard]] int result() const { return result_; }

 private:
  int result_;
};

// Bytes to bind as a blob. No encoding is empty, so empty stands for NULL.
struct Blob {
  std::string_view bytes;
};

// One run of a prepared statement. Text that is bound or read lasts only as long as its owner, or the row.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement, const auto&... values) : statement_(statement) {
    [[maybe_unused]] int at = 0;
    (bind(++at, values), ...);
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { sqlite3_reset(statement_); }

  bool next();

  [[nodiscard]] bool is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
  [[nodiscard]] std::int64_t integer(int column) const { return sqlite3_column_int64(statement_, column); }
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;
  [[nodiscard]] std::string text(int column) const { return std::string(bytes(column)); }
  [[nodiscard]] Symbol symbol(int column) const { return Symbol(bytes(column)); }
  [[nodiscard]] Uuid uuid(int column) const;

 private:
  void bind(int at, std::int64_t value);
  void bind(int at, double value);
  void bind(int at, std::string_view text);
  void bind(int at, const Symbol& symbol) { bind(at, symbol.text()); }
  void bind(int at, Blob blob);
  template <typename Value>
  void bind(int at, const std::optional<Value>& value) {
    value ? bind(at, *value) : bind(at, Blob());
  }
  void check(int result) const;

  sqlite3_stmt* statement_;
};

// Statements are prepared once and found again by address, so `sql` must be a literal.
class Connection {
 public:
  Connection(const std::string& path, int flags, const std::string& vfs = {});

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  // Any number of statements, not kept.
  void execute(const std::string& script);

  Rows query(const char* sql, const auto&... values) { return Rows(prepared(sql), values...); }
  void run(const char* sql, const auto&... values) { query(sql, values...).next(); }
  // The first column of the first row.
  std::int64_t integer(const char* sql);
  std::string text(const char* sql);

 private:
  sqlite3_stmt* prepared(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

// Rolls back unless it was committed.
class SqlTransaction {
 public:
  enum class Mode : std::uint8_t { kRead, kWrite };

  SqlTransaction(Connection& connection, Mode mode);
  SqlTransaction(const SqlTransaction&) = delete;
  SqlTransaction& operator=(const SqlTransaction&) = delete;
  ~SqlTransaction();

  void commit() { connection_.run("COMMIT"); }

 private:
  Connection& connection_;
};

[[noreturn]] void throw_last_error(sqlite3* handle);

}  // namespace berth::db

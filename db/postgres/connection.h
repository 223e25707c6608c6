// A libpq connection whose every wait has a deadline.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/cause.h"

struct pg_conn;
struct pg_result;

namespace berth::pg {

class Row {
 public:
  Row(const pg_result* result, int row) : result_(result), row_(row) {}
  // Of a text or bytea column.
  [[nodiscard]] std::string_view bytes(int column) const;
  // Of a bigint column; 0 for null.
  [[nodiscard]] std::int64_t integer(int column) const;

 private:
  const pg_result* result_;
  int row_;
};

// Text, unless it says that it is a bytea.
struct Parameter {
  Parameter(std::string text) : value(std::move(text)) {}
  Parameter(std::int64_t number) : value(std::to_string(number)) {}
  static Parameter bytea(std::string bytes);

  std::string value;
  bool is_binary = false;
};

struct Notice {
  std::string channel;
  std::string payload;
};

// For one thread. Failures throw Error(kUnavailable), after which the connection should be dropped.
class Connection {
 public:
  using Visit = std::function<void(const Row&)>;

  explicit Connection(const std::string& url);

  // Several statements, with no parameters and no result.
  void execute(const std::string& sql);
  // Rows are visited as they arrive.
  void query(const std::string& sql, const std::vector<Parameter>& parameters = {}, const Visit& visit = {});
  // The last row's first column; 0 if there is none.
  std::int64_t integer(const std::string& sql, const std::vector<Parameter>& parameters = {});
  // Waits for the first at most this long.
  std::vector<Notice> notices(std::chrono::milliseconds patience);

 private:
  bool receive(std::chrono::milliseconds patience);
  void finish(const Visit& visit);
  [[noreturn]] void fail_with(std::string_view message, Cause cause = Cause::kOther) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace berth::pg

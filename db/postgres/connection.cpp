#include "db/postgres/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "db/postgres/store.h"

namespace berth {
namespace {

// Longer than the server's lock_timeout, so that the server's clearer error comes first.
constexpr std::chrono::seconds kLongestSilence{30};

using ParsedUrl = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

// libpq's own message may quote the password.
ParsedUrl parse_url(const std::string& url) {
  ParsedUrl parsed(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!parsed) invalid("the database's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE");
  return parsed;
}

}  // namespace

std::string describe_postgres(const std::string& url) {
  const ParsedUrl parsed = parse_url(url);
  const auto value = [&](std::string_view key) -> std::string_view {
    for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
      if (option->keyword == key && option->val != nullptr) return option->val;
    }
    return {};
  };
  return fmt::format("postgresql://{}{}{}/{}", value("host"), value("port").empty() ? "" : ":", value("port"),
                     value("dbname"));
}

namespace pg {

std::string_view Row::bytes(int column) const {
  return {PQgetvalue(result_, row_, column), static_cast<std::size_t>(PQgetlength(result_, row_, column))};
}

std::int64_t Row::integer(int column) const {
  std::uint64_t value = 0;
  for (const char byte : bytes(column)) value = (value << 8) | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

Parameter Parameter::bytea(std::string bytes) {
  Parameter parameter(std::move(bytes));
  parameter.is_binary = true;
  return parameter;
}

Connection::Connection(const std::string& url) : connection_(nullptr, PQfinish) {
  parse_url(url);
  // The URL comes last, so that its own options win.
  const std::array<const char*, 7> keys{"fallback_application_name",
                                        "connect_timeout",
                                        "tcp_user_timeout",
                                        "keepalives_idle",
                                        "target_session_attrs",
                                        "dbname",
                                        nullptr};
  const std::array<const char*, 7> values{"berth", "5", "10000", "5", "read-write", url.c_str(), nullptr};
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    fail_with(PQerrorMessage(connection_.get()), Cause::kNoDatabaseServer);
  PQsetNoticeProcessor(connection_.get(), [](void* /*context*/, const char* /*message*/) {}, nullptr);
  // A replica that freezes while it holds the head must not stop the others for long.
  execute(
      "SET lock_timeout = '25s'; SET idle_in_transaction_session_timeout = '20s';"
      "SET default_transaction_isolation = 'read committed';"
      "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'");
}

void Connection::fail_with(std::string_view message, Cause cause) const {
  fail(Fault::kUnavailable, cause, "{}", trim(message.substr(0, message.find('\n'))));
}

bool Connection::receive(std::chrono::milliseconds patience) {
  pollfd socket{PQsocket(connection_.get()), POLLIN, 0};
  if (socket.fd >= 0 && poll(&socket, 1, static_cast<int>(patience.count())) == 0) return false;
  if (PQconsumeInput(connection_.get()) == 0) fail_with(PQerrorMessage(connection_.get()));
  return true;
}

void Connection::finish(const Visit& visit) {
  while (true) {
    while (PQisBusy(connection_.get()) != 0) {
      if (!receive(kLongestSilence)) fail_with("the server does not answer");
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection_.get()), PQclear);
    if (!result) return;
    const auto status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_SINGLE_TUPLE) {
      fail_with(PQresultErrorMessage(result.get()));
    }
    for (int row = 0; visit && row < PQntuples(result.get()); ++row) visit({result.get(), row});
  }
}

void Connection::execute(const std::string& sql) {
  if (PQsendQuery(connection_.get(), sql.c_str()) == 0) fail_with(PQerrorMessage(connection_.get()));
  finish({});
}

void Connection::query(const std::string& sql, const std::vector<Parameter>& parameters, const Visit& visit) {
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
  for (const auto& [value, is_binary] : parameters) {
    if (value.size() > (std::size_t{1} << 30)) fail_with("one commit is limited to 1 GB");
    values.push_back(value.c_str());
    lengths.push_back(static_cast<int>(value.size()));
    formats.push_back(is_binary ? 1 : 0);
  }
  if (PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                        lengths.data(), formats.data(), 1) == 0) {
    fail_with(PQerrorMessage(connection_.get()));
  }
  PQsetSingleRowMode(connection_.get());
  finish(visit);
}

std::int64_t Connection::integer(const std::string& sql, const std::vector<Parameter>& parameters) {
  std::int64_t value = 0;
  query(sql, parameters, [&](const Row& row) { value = row.integer(0); });
  return value;
}

std::vector<Notice> Connection::notices(std::chrono::milliseconds patience) {
  std::vector<Notice> found;
  const auto collect = [&] {
    while (PGnotify* notice = PQnotifies(connection_.get())) {
      found.push_back({notice->relname, notice->extra});
      PQfreemem(notice);
    }
  };
  collect();
  if (found.empty() && receive(patience)) collect();
  return found;
}

}  // namespace pg
}  // namespace berth

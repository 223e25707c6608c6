#include "db/postgres/tables.h"

#include "base/error.h"
#include "db/assembly.h"
#include "db/change_codec.h"
#include "db/damage.h"

namespace berth::pg {
namespace {

// Formats 2 and 3 allow encoded values of those versions, which an older berth would take for damage.
constexpr std::int64_t kFormat = 3;
constexpr std::int64_t kCreationLock = 0x6265727468;  // "berth"
constexpr std::int64_t kCommitsASlice = 256;
constexpr std::size_t kHexAStatement = std::size_t{8} << 20;
// Folded commits stay for a while, so that a replica that paused need not load everything again.
constexpr std::int64_t kKeptCommits = 10'000;
constexpr std::string_view kKeptFor = "10 minutes";

constexpr std::string_view kTables = R"(
CREATE TABLE berth_head (format bigint NOT NULL, serial bigint NOT NULL, id text NOT NULL) WITH (fillfactor = 10);
CREATE TABLE berth_journal (serial bigint PRIMARY KEY, id text NOT NULL, previous_id text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(), changes bytea NOT NULL);
CREATE TABLE berth_folded (serial bigint NOT NULL);
CREATE TABLE berth_objects (key bytea PRIMARY KEY, change bytea NOT NULL);
CREATE UNLOGGED TABLE berth_mail (number bigserial PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(),
  topic text NOT NULL, body bytea NOT NULL);
INSERT INTO berth_folded VALUES (0);
)";

// A key, and whether the change removes what has it. Keys sort so that a provider comes before its last touch.
using ObjectKey = std::pair<std::string, bool>;
ObjectKey key_of(const PutProvider& change) { return {'P' + change.provider->uuid.text(), false}; }
ObjectKey key_of(const DropProvider& change) { return {'P' + change.uuid.text(), true}; }
ObjectKey key_of(const TouchProvider& change) { return {'T' + change.uuid.text(), false}; }
ObjectKey key_of(const PutConsumer& change) { return {'W' + change.consumer->uuid.text(), false}; }
ObjectKey key_of(const DropConsumer& change) { return {'W' + change.uuid.text(), true}; }
ObjectKey key_of(const PutName& change) {
  return {fmt::format("N{}{}", static_cast<int>(change.kind), change.name), false};
}
ObjectKey key_of(const DropName& change) { return {key_of(PutName{change.kind, change.name}).first, true}; }
ObjectKey key_of(const DropMatrix& change) { return {fmt::format("M{}", change.node_type.text()), true}; }
ObjectKey key_of(const PutMatrix& change) { return {key_of(DropMatrix{change.matrix->node_type()}).first, false}; }
ObjectKey key_of(const DropClass& change) { return {fmt::format("C{}", change.name.text()), true}; }
ObjectKey key_of(const PutClass& change) { return {key_of(DropClass{change.workload_class->name}).first, false}; }
ObjectKey key_of(const PutAggregate& change) { return {'A' + change.aggregate->uuid.text(), false}; }
ObjectKey key_of(const DropDocument& change) {
  return {fmt::format("D{}:{}{}", change.kind.size(), change.kind, change.key), true};
}
ObjectKey key_of(const PutDocument& change) { return {key_of(DropDocument{change.kind, change.key}).first, false}; }

using ObjectWrites = std::map<std::string, std::optional<Change>>;

void note_write(ObjectWrites& writes, Change change) {
  auto [key, removes] = std::visit([](const auto& step) { return key_of(step); }, change);
  if (key.starts_with('P')) writes['T' + key.substr(1)].reset();
  writes[key] = removes ? std::nullopt : std::optional(std::move(change));
}

void append_hex(std::string& list, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) list.append({kDigits[byte >> 4], kDigits[byte & 15]});
}

void write_objects(Connection& connection, const ObjectWrites& writes) {
  std::string encoded;
  for (auto next = writes.begin(); next != writes.end();) {
    std::string keys;
    std::string changes;
    for (; next != writes.end() && keys.size() + changes.size() < kHexAStatement; ++next) {
      append_hex(keys += keys.empty() ? '{' : ',', next->first);
      changes += changes.empty() ? '{' : ',';
      if (next->second) encode_changes({&*next->second, 1}, encoded);
      next->second ? append_hex(changes, encoded) : void(changes += "NULL");
    }
    connection.query(
        "WITH given AS (SELECT decode(k, 'hex') AS key, decode(c, 'hex') AS change"
        "               FROM unnest($1::text[], $2::text[]) AS t (k, c)),"
        " dropped AS (DELETE FROM berth_objects WHERE key = ANY (ARRAY(SELECT key FROM given WHERE change IS NULL)))"
        "INSERT INTO berth_objects SELECT * FROM given WHERE change IS NOT NULL"
        " ON CONFLICT (key) DO UPDATE SET change = excluded.change",
        {keys + '}', changes + '}'});
  }
}

// `work` must not use the connection, whose failures are no sign of damage.
auto blaming_the_ledger(const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    db::fail_corrupt(error.what(), db::kRestorePostgres);
  }
}

}  // namespace

void prepare_tables(Connection& connection, bool may_create) {
  connection.execute(fmt::format("BEGIN; SELECT pg_advisory_xact_lock({})", kCreationLock));
  if (connection.integer("SELECT count(*) FROM pg_tables WHERE tablename = 'berth_head' AND schemaname = ANY "
                         "(current_schemas(false))") == 0) {
    if (!may_create) fail(Fault::kUnavailable, "it holds no ledger");
    connection.execute(
        fmt::format("{} INSERT INTO berth_head VALUES ({}, 0, '{}')", kTables, kFormat, Uuid::random().text()));
  }
  const auto format = connection.integer("SELECT coalesce(max(format), 0) FROM berth_head");
  if (format > kFormat) db::fail_newer(format, kFormat);
  if (format < 1) db::fail_corrupt("its head is missing", db::kRestorePostgres);
  if (format < kFormat && may_create) connection.execute(fmt::format("UPDATE berth_head SET format = {}", kFormat));
  connection.execute("COMMIT");
}

std::int64_t ledger_number(Connection& connection) {
  return connection.integer("SELECT 'berth_head'::regclass::oid::bigint");
}

Position read_head(Connection& connection, bool lock) {
  std::optional<Position> head;
  connection.query(
      lock ? "SELECT format, serial, id FROM berth_head FOR UPDATE" : "SELECT format, serial, id FROM berth_head", {},
      [&](const Row& row) {
        if (row.integer(0) <= kFormat) head = {row.integer(1), std::string(row.bytes(2))};
      });
  if (!head) fail(Fault::kUnavailable, "its head is missing, or of a newer format");
  return *head;
}

std::pair<Fleet, Position> load_ledger(Connection& connection) {
  connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  const Position head = read_head(connection, false);
  std::int64_t serial = connection.integer("SELECT serial FROM berth_folded");
  db::NetChanges net;
  const auto add = [&](const Row& row) {
    for (auto& change : blaming_the_ledger([&] { return decode_changes(row.bytes(0)); })) net.add(std::move(change));
  };
  connection.query("SELECT change FROM berth_objects ORDER BY key", {}, add);
  connection.query("SELECT changes FROM berth_journal WHERE serial > $1 ORDER BY serial", {serial},
                   [&](const Row& row) {
                     add(row);
                     ++serial;
                   });
  connection.execute("COMMIT");
  if (serial != head.serial) db::fail_corrupt("commits are missing from its journal", db::kRestorePostgres);
  return {blaming_the_ledger([&] { return db::fleet_from(std::move(net)); }), head};
}

bool fold_some(Connection& connection) {
  connection.execute("BEGIN");
  const std::int64_t first = connection.integer("SELECT serial FROM berth_folded FOR UPDATE");
  std::int64_t last = first;
  ObjectWrites writes;
  connection.query("SELECT serial, changes FROM berth_journal WHERE serial > $1 ORDER BY serial LIMIT $2",
                   {first, kCommitsASlice}, [&](const Row& row) {
                     last = row.integer(0);
                     for (auto& change : decode_changes(row.bytes(1))) note_write(writes, std::move(change));
                   });
  write_objects(connection, writes);
  if (last > first) connection.query("UPDATE berth_folded SET serial = $1", {last});
  connection.query("DELETE FROM berth_journal WHERE serial <= $1 AND (serial <= $2 OR at < now() - $3::interval)",
                   {last, last - kKeptCommits, std::string(kKeptFor)});
  connection.execute("COMMIT");
  return last - first == kCommitsASlice;
}

}  // namespace berth::pg

#include "db/sqlite/schema.h"

#include <array>

#include "db/damage.h"

namespace berth::db {
namespace {

constexpr std::int64_t kApplicationId = 0x42525448;  // "BRTH"

// Entry N takes format N to N + 1. There are no secondary indexes or foreign keys: the server reads from memory, and
// each would slow folding. Fractions have no declared type, because REAL drops the sign of a zero.
constexpr std::array kMigrations{
    R"sql(
CREATE TABLE journal (
  serial INTEGER PRIMARY KEY, weight INTEGER NOT NULL, changes BLOB NOT NULL);
CREATE TABLE providers (
  uuid TEXT PRIMARY KEY, name TEXT NOT NULL, parent TEXT, generation INTEGER NOT NULL, updated_at INTEGER NOT NULL,
  type TEXT NOT NULL, zone TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE inventories (
  provider TEXT, position INTEGER, resource TEXT NOT NULL, total INTEGER NOT NULL, reserved INTEGER NOT NULL,
  min_unit INTEGER NOT NULL, max_unit INTEGER NOT NULL, step_size INTEGER NOT NULL, allocation_ratio,
  PRIMARY KEY (provider, position)) WITHOUT ROWID;
CREATE TABLE provider_traits (
  provider TEXT, position INTEGER, trait TEXT NOT NULL, PRIMARY KEY (provider, position)) WITHOUT ROWID;
CREATE TABLE provider_aggregates (
  provider TEXT, position INTEGER, aggregate TEXT NOT NULL, PRIMARY KEY (provider, position)) WITHOUT ROWID;
CREATE TABLE provider_labels (
  provider TEXT, position INTEGER, key TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (provider, position)) WITHOUT ROWID;
CREATE TABLE consumers (
  uuid TEXT PRIMARY KEY, name TEXT NOT NULL, generation INTEGER NOT NULL, updated_at INTEGER NOT NULL,
  project TEXT NOT NULL, user TEXT NOT NULL, type TEXT NOT NULL, class TEXT NOT NULL, moved_at INTEGER NOT NULL,
  constraints BLOB, move BLOB, measured_levels BLOB) WITHOUT ROWID;
CREATE TABLE allocations (
  consumer TEXT, position INTEGER, provider TEXT NOT NULL, resource TEXT NOT NULL, amount INTEGER NOT NULL,
  PRIMARY KEY (consumer, position)) WITHOUT ROWID;
CREATE TABLE names (
  kind TEXT, name TEXT, updated_at INTEGER NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE aggregates (
  uuid TEXT PRIMARY KEY, serial INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE aggregate_metadata (
  aggregate TEXT, position INTEGER, key TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (aggregate, position)) WITHOUT ROWID;
CREATE TABLE classes (
  name TEXT PRIMARY KEY, min_qoe, levels BLOB, qoe_curve BLOB NOT NULL,
  lower_qoe_is_better INTEGER NOT NULL) WITHOUT ROWID;
-- These two hold large values, which suit a rowid table better.
CREATE TABLE matrices (
  node_type TEXT NOT NULL PRIMARY KEY, matrix BLOB NOT NULL);
CREATE TABLE documents (
  kind TEXT NOT NULL, key TEXT NOT NULL, text TEXT, PRIMARY KEY (kind, key));

CREATE VIEW nodes AS
SELECT name, uuid, type, zone, generation,
  (SELECT total FROM inventories WHERE provider = p.uuid AND resource = 'VCPU') AS vcpus,
  (SELECT total FROM inventories WHERE provider = p.uuid AND resource = 'MEMORY_MB') AS memory_mb,
  (SELECT total FROM inventories WHERE provider = p.uuid AND resource = 'DISK_GB') AS disk_gb
FROM providers p WHERE parent IS NULL;

CREATE VIEW workloads AS
SELECT CASE name WHEN '' THEN uuid ELSE name END AS name, uuid, class, project,
  (WITH RECURSIVE above(uuid) AS (
     SELECT provider FROM allocations WHERE consumer = c.uuid
     UNION SELECT parent FROM above JOIN providers USING (uuid))
   SELECT group_concat(p.name) FROM above CROSS JOIN providers p USING (uuid) WHERE p.parent IS NULL) AS node,
  (SELECT sum(amount) FROM allocations WHERE consumer = c.uuid AND resource = 'VCPU') AS vcpus,
  (SELECT sum(amount) FROM allocations WHERE consumer = c.uuid AND resource = 'MEMORY_MB') AS memory_mb,
  (SELECT sum(amount) FROM allocations WHERE consumer = c.uuid AND resource = 'DISK_GB') AS disk_gb,
  move IS NOT NULL AS moving
FROM consumers c;
)sql",
    // Documents from format 1 have none until they are written again.
    "ALTER TABLE documents ADD COLUMN checksum INTEGER",
    // These two also allow encoded values of versions 2 and 3, which an older berth would take for damage.
    "SELECT 1", R"sql(
ALTER TABLE consumers ADD COLUMN placed_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE providers ADD COLUMN network_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE providers ADD COLUMN disk_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE providers ADD COLUMN threads_per_core INTEGER NOT NULL DEFAULT 0;
)sql"};

}  // namespace

std::int64_t latest_format() { return std::ssize(kMigrations); }

std::int64_t format_of(Connection& connection) {
  const auto owner = connection.integer("PRAGMA application_id");
  const auto format = connection.integer("PRAGMA user_version");
  if (owner == 0 && format == 0 && connection.integer("SELECT count(*) FROM sqlite_master") == 0) return 0;
  if (owner != kApplicationId || format < 1) fail_foreign();
  if (format > latest_format()) fail_newer(format, latest_format());
  return format;
}

void migrate(Connection& connection) {
  const auto format = format_of(connection);
  if (format == latest_format()) return;
  SqlTransaction transaction(connection, SqlTransaction::Mode::kWrite);
  for (auto step = static_cast<std::size_t>(format); step < kMigrations.size(); ++step) {
    connection.execute(kMigrations.at(step));
  }
  connection.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, latest_format()));
  transaction.commit();
}

}  // namespace berth::db

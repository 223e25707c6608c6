// The ledger's tables on PostgreSQL: a head, a journal of commits, and the objects that older commits were folded into.
#pragma once

#include "core/fleet.h"
#include "db/postgres/connection.h"

namespace berth::pg {

// A commit. The id tells it from another with the same serial, as after a restore from a backup.
struct Position {
  std::int64_t serial = 0;
  std::string id;

  bool operator==(const Position&) const = default;
};

// Makes the tables if there are none and `may_create`. Throws Error if they are of a newer format.
void prepare_tables(Connection& connection, bool may_create);
// Sets this ledger's notifications and locks apart from those of one in another schema.
std::int64_t ledger_number(Connection& connection);

Position read_head(Connection& connection, bool lock);
std::pair<Fleet, Position> load_ledger(Connection& connection);
// Folds a slice of the journal and trims it. Returns whether more is waiting.
bool fold_some(Connection& connection);

}  // namespace berth::pg

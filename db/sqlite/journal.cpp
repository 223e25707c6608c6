#include "db/sqlite/journal.h"

#include "db/change_codec.h"
#include "db/sqlite/fold.h"

namespace berth::db {
namespace {

constexpr std::int64_t kBytesPerWeight = 1024;
// It is added to the weight. No damage to a byte of a real weight can make one so large.
constexpr std::int64_t kStagedMark = std::int64_t{1} << 40;
constexpr std::int64_t kStagedAhead = std::int64_t{1} << 32;

std::int64_t last_that_counts(Connection& connection) {
  Rows rows = connection.query("SELECT serial FROM journal WHERE weight < ? ORDER BY serial DESC LIMIT 1", kStagedMark);
  return rows.next() ? rows.integer(0) : 0;
}

}  // namespace

void Journal::Row::encode(std::span<const Change> changes) {
  encode_changes(changes, encoded);
  weight = std::ssize(changes) + (std::ssize(encoded) / kBytesPerWeight);
}

Journal::Journal(Connection& connection) : next_serial_(last_that_counts(connection) + 1) {
  Rows sums =
      connection.query("SELECT sum(weight % ?), count(*) FROM journal WHERE serial < ?", kStagedMark, next_serial_);
  sums.next();
  weight_ = sums.integer(0);
  length_ = sums.integer(1);
}

void Journal::append(Connection& connection, const Row& row) {
  connection.run("INSERT INTO journal VALUES (?, ?, ?)", next_serial_++, row.weight, Blob{row.encoded});
  weight_ += row.weight;
  ++length_;
}

void Journal::stage(Connection& connection, const Row& row) {
  if (staged_.length == 0) staged_.next_serial = next_serial_ + kStagedAhead;
  // After a failure, parts that will never count may be in the way.
  connection.run("REPLACE INTO journal VALUES (?, ?, ?)", staged_.next_serial++, kStagedMark + row.weight,
                 Blob{row.encoded});
  staged_.weight += row.weight;
  ++staged_.length;
}

void Journal::discard_staged(Connection& connection) {
  connection.run("DELETE FROM journal WHERE serial >= ?", next_serial_);
  staged_ = {};
}

void Journal::adopt_staged() {
  next_serial_ = std::max(next_serial_, staged_.next_serial);
  weight_ += staged_.weight;
  length_ += staged_.length;
  staged_ = {};
}

void Journal::fold(Connection& connection, std::int64_t budget) {
  NetChanges net;
  std::int64_t weight = 0;
  std::int64_t last_serial = 0;
  for (Rows rows = connection.query("SELECT serial, weight % ?, changes FROM journal WHERE serial < ? ORDER BY serial",
                                    kStagedMark, next_serial_);
       weight < budget && rows.next(); --length_) {
    last_serial = rows.integer(0);
    weight += rows.integer(1);
    for (auto& change : decode_changes(rows.bytes(2))) net.add(std::move(change));
  }
  write_to_tables(connection, net);
  connection.run("DELETE FROM journal WHERE serial <= ?", last_serial);
  weight_ -= weight;
}

NetChanges read_journal(Connection& connection) {
  NetChanges net;
  const std::int64_t last = last_that_counts(connection);
  for (Rows rows = connection.query("SELECT changes FROM journal WHERE serial <= ? ORDER BY serial", last);
       rows.next();) {
    for (auto& change : decode_changes(rows.bytes(0))) net.add(std::move(change));
  }
  return net;
}

}  // namespace berth::db

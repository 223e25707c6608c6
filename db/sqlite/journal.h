// The journal: commits that are yet to be folded into the plain tables, and the staged parts of one to come.
//
// Staged rows bear a mark, and are numbered far ahead so that other commits fit in before them. They count as soon as
// a row without the mark follows them.
#pragma once

#include <span>

#include "db/net_changes.h"
#include "db/sqlite/connection.h"

namespace berth::db {

// A value, so that a failed transaction can go back to the one before. Its caller holds a write transaction.
class Journal {
 public:
  struct Row {
    std::string encoded;
    std::int64_t weight = 0;  // One for each change and for each kibibyte, so that large documents count too.

    void encode(std::span<const Change> changes);
  };

  Journal() = default;
  explicit Journal(Connection& connection);

  // These two are of the rows that count.
  [[nodiscard]] std::int64_t weight() const { return weight_; }
  [[nodiscard]] std::int64_t length() const { return length_; }

  void append(Connection& connection, const Row& row);
  void stage(Connection& connection, const Row& row);
  void discard_staged(Connection& connection);
  // The next row that is appended will follow the staged ones.
  void adopt_staged();
  // Folds the oldest rows until their weights reach `budget`, and deletes them.
  void fold(Connection& connection, std::int64_t budget);

 private:
  struct Staged {
    std::int64_t next_serial = 0;
    std::int64_t weight = 0;
    std::int64_t length = 0;
  };

  std::int64_t next_serial_ = 1;
  std::int64_t weight_ = 0;
  std::int64_t length_ = 0;
  Staged staged_;
};

// What the rows that count add up to.
NetChanges read_journal(Connection& connection);

}  // namespace berth::db

// Ledgers that an earlier berth wrote: see tests/fixtures/README.md.
#include "core/text.h"
#include "db/database.h"
#include "db/postgres/connection.h"
#include "tests/db/ledger_fixture.h"

namespace berth {
namespace {

class FormatOne : public LedgerTest {
 protected:
  // Reading it, serving it, and stopping, which folds the journal.
  static void expect_recorded_contents(const std::string& database) {
    const std::string recorded = read_file(fixture("contents.txt"));
    EXPECT_EQ(dump(open_store(database)->load()), recorded);
    while (open_store(database)->tidy()) {
    }
    EXPECT_EQ(dump(read_ledger(database)), recorded);
  }
};

TEST_F(FormatOne, ACleanlyStoppedFile) {
  copy_fixture("stopped.sqlite");
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "0");
  expect_recorded_contents(path_);
}

TEST_F(FormatOne, AFileWithItsJournalInTheLog) {
  copy_fixture("killed.sqlite");
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "3");
  expect_recorded_contents(path_);
}

TEST_F(FormatOne, APostgresDump) {
  const std::string database = new_postgres_ledger();
  if (database.empty()) GTEST_SKIP() << "run this through tests/support/postgres.py";
  pg::Connection(database).execute(read_file(fixture("postgres.sql")));
  expect_recorded_contents(database);
}

}  // namespace
}  // namespace berth

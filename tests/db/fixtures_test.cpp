// Ledgers that an earlier berth wrote: see tests/fixtures/README.md.
#include "base/text.h"
#include "db/database.h"
#include "db/postgres/connection.h"
#include "db/sqlite/schema.h"
#include "tests/db/ledger_fixture.h"

namespace berth {
namespace {

class Recorded : public LedgerTest {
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

TEST_F(Recorded, AFileOfFormatOneIsMigratedByAServerAlone) {
  copy_fixture("stopped.sqlite");
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "0");
  EXPECT_THAT(check_sqlite(path_), testing::IsEmpty());
  EXPECT_EQ(ask("PRAGMA user_version"), "1");
  expect_recorded_contents(path_);
  EXPECT_EQ(ask("PRAGMA user_version"), std::to_string(db::latest_format()));
}

TEST_F(Recorded, AFileOfFormatTwo) {
  copy_fixture("format2.sqlite");
  EXPECT_EQ(ask("SELECT count(checksum) = count(*) FROM documents"), "1");
  expect_recorded_contents(path_);
}

TEST_F(Recorded, AFileWithItsJournalInTheLog) {
  copy_fixture("killed.sqlite");
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "3");
  expect_recorded_contents(path_);
}

TEST_F(Recorded, APostgresDump) {
  const std::string database = new_postgres_ledger();
  if (database.empty()) GTEST_SKIP() << "run this through tests/support/postgres.py";
  pg::Connection(database).execute(read_file(fixture("postgres.sql")));
  expect_recorded_contents(database);
}

}  // namespace
}  // namespace berth

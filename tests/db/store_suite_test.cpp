// What every store must do, and what a shared one adds.
#include "db/database.h"
#include "db/postgres/connection.h"
#include "tests/db/ledger_fixture.h"

namespace berth {
namespace {

class StoreTest : public LedgerTest {
 protected:
  void use(const std::string& database) {
    if (database.empty()) GTEST_SKIP() << "run this through tests/support/postgres.py";
    database_ = database;
  }

  std::string database_;
};

class AnyStore : public StoreTest, public testing::WithParamInterface<std::string> {
  void SetUp() override { use(GetParam() == "SQLite" ? path_ : new_postgres_ledger()); }
};
INSTANTIATE_TEST_SUITE_P(, AnyStore, testing::Values("SQLite", "PostgreSQL"),
                         [](const auto& test) { return test.param; });

TEST_P(AnyStore, KeepsEveryKindOfChangeFoldedOrNot) {
  const auto store = open_store(database_);
  for (const auto& change : every_kind_of_change()) {
    commit(*store, {change});
    ASSERT_EQ(dump(store->load()), dump(expected_));
    store->tidy();
    ASSERT_EQ(dump(store->load()), dump(expected_));
  }
}

TEST_P(AnyStore, KeepsRandomHistories) {
  std::mt19937 random(1);
  auto store = open_store(database_);
  for (int round = 1; round <= 400; ++round) {
    std::vector<Change> group(1 + (random() % 8));
    for (auto& change : group) expected_.apply(change = random_change(expected_, random));
    store->commit(group);
    if (random() % 20 == 0) store->tidy();
    if (round % 70 == 0) {
      store.reset();
      store = open_store(database_);
    }
    if (round % 25 == 0) {
      ASSERT_TRUE(dump(store->load()) == dump(expected_)) << "round " << round;
    }
  }
}

TEST_P(AnyStore, IsCopiedWholeButNeverOverAnother) {
  commit(*open_store(database_), every_kind_of_change());
  const std::string other = GetParam() == "SQLite" ? new_postgres_ledger() : path_;
  const std::string copy = other.empty() ? folder_ + "/copy.db" : other;
  copy_ledger(database_, copy);
  EXPECT_EQ(dump(read_ledger(copy)), dump(expected_));
  EXPECT_THAT([&] { copy_ledger(database_, copy); }, testing::ThrowsMessage<Error>(testing::HasSubstr("not empty")));
  back_up_ledger(database_, folder_ + "/backup.db");
  EXPECT_EQ(dump(read_ledger(folder_ + "/backup.db")), dump(expected_));
}

class SharedStore : public StoreTest {
  void SetUp() override { use(new_postgres_ledger()); }
};

TEST_F(SharedStore, OneThatIsBehindCannotCommitUntilItCatchesUp) {
  const auto ahead = open_store(database_);
  const auto behind = open_store(database_);
  commit(*ahead, {sample_node(1)});
  EXPECT_THROW(behind->commit(std::vector<Change>{sample_node(2)}), Error);
  EXPECT_EQ(behind->sharing()->catch_up(true)->size(), 1);
  commit(*behind, {sample_node(2)});
  EXPECT_EQ(dump(ahead->load()), dump(expected_));
}

TEST_F(SharedStore, OneBehindTheTrimmedJournalMustLoad) {
  const auto ahead = open_store(database_);
  const auto behind = open_store(database_);
  commit(*ahead, {sample_node(1)});
  pg::Connection sql(database_);
  sql.execute("UPDATE berth_journal SET at = at - interval '1 hour'");
  commit(*ahead, {sample_node(2)});
  ahead->tidy();
  EXPECT_EQ(sql.integer("SELECT count(*) FROM berth_journal"), 1);
  EXPECT_FALSE(behind->sharing()->catch_up(true));
  commit(*ahead, {sample_node(3)});
  EXPECT_EQ(dump(behind->load()), dump(expected_));
}

TEST_F(SharedStore, AnotherHistoryUnderTheSameSerialIsNoticed) {
  const auto store = open_store(database_);
  commit(*store, {sample_node(1)});
  pg::Connection(database_).execute("UPDATE berth_head SET id = 'restored'");
  EXPECT_FALSE(store->sharing()->catch_up(false));
}

TEST_F(SharedStore, ANewerOrDamagedLedgerIsRefusedUntouched) {
  const std::pair<const char*, const char*> cases[] = {
      {"UPDATE berth_head SET format = 99", "newer berth wrote it.*Run that berth"},
      {"DELETE FROM berth_head", "corrupt: its head is missing.*Restore a backup"},
      {"DELETE FROM berth_journal", "corrupt: commits are missing.*Restore a backup"},
      {"UPDATE berth_journal SET changes = 'this is no change'", "corrupt: .*checksum.*Restore a backup"},
      {"UPDATE berth_objects SET change = change || 'x'", "corrupt: .*checksum.*Restore a backup"},
      {"DELETE FROM berth_objects", "corrupt: .*has no provider.*Restore a backup"},
  };
  for (const auto& [statement, reason] : cases) {
    SCOPED_TRACE(statement);
    const std::string database = new_postgres_ledger();
    const auto store = open_store(database);
    store->commit(std::vector<Change>{sample_node(1)});
    store->tidy();
    store->commit(std::vector<Change>{sample_claim(2, sample_id(1))});
    pg::Connection sql(database);
    sql.execute(statement);
    const auto digest = [&] {
      return sql.integer("SELECT hashtext(schema_to_xml(current_schema, true, false, '')::text)::bigint");
    };
    const auto before = digest();
    EXPECT_THAT([&] { open_store(database)->load(); }, testing::ThrowsMessage<Error>(testing::ContainsRegex(reason)));
    EXPECT_EQ(digest(), before);
  }
}

}  // namespace
}  // namespace berth

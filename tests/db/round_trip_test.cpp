#include <thread>

#include "tests/db/ledger_fixture.h"

namespace berth {
namespace {

using RoundTrip = LedgerTest;

TEST_F(RoundTrip, EveryKindWhereverTheJournalStarts) {
  const auto changes = every_kind_of_change();
  for (std::size_t folded = 0; folded <= changes.size(); ++folded) {
    const auto store = open_sqlite_store(":memory:");
    expected_ = {};
    for (std::size_t at = 0; at < changes.size(); ++at) {
      commit(*store, {changes[at]});
      if (at < folded) store->tidy();
    }
    EXPECT_EQ(dump(store->load()), dump(expected_)) << folded;
  }
}

TEST_F(RoundTrip, NodesAreNumberedByNameFoldedOrNot) {
  const auto store = open_sqlite_store(":memory:");
  commit(*store, {sample_node(3), sample_node(2)});
  store->tidy();
  commit(*store, {sample_node(1)});
  const Fleet fleet = store->load();
  for (NodeId id = 0; id < 3; ++id) EXPECT_EQ(fleet.tree_of(sample_id(id + 1))->id, id);
}

TEST_F(RoundTrip, ACleanStopLeavesOrdinaryRows) {
  auto child = sample_node(2);
  child.provider.edit().parent = sample_id(1);
  commit(*open_sqlite_store(path_), {sample_node(1), child, sample_claim(7, sample_id(2))});
  EXPECT_FALSE(std::filesystem::exists(path_ + "-wal"));
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "0");
  EXPECT_EQ(ask("SELECT group_concat(name || ' ' || vcpus) FROM nodes"), "node-1 64");
  EXPECT_EQ(ask("SELECT name || ' ' || node || ' ' || memory_mb FROM workloads"), "vm-7 node-1 512");
  EXPECT_EQ(std::filesystem::status(path_).permissions() & ~std::filesystem::perms{0640}, std::filesystem::perms::none);
}

TEST_F(RoundTrip, CommitsAloneKeepTheJournalBounded) {
  const auto store = open_sqlite_store(path_);
  commit(*store, {sample_node(1)});
  for (int round = 0; round < 80; ++round) {
    store->commit(std::vector<Change>(1000, TouchProvider{sample_id(1), round, 0}));
  }
  EXPECT_LT(std::stoi(ask("SELECT sum(weight) FROM journal")), 35'000);
  EXPECT_EQ(store->load().provider(sample_id(1))->generation, 79);
  EXPECT_TRUE(store->tidy());
  while (store->tidy()) {
  }
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "0");
}

TEST_F(RoundTrip, CommitsWithoutAPauseKeepTheLogBounded) {
  const auto store = open_sqlite_store(path_);
  constexpr std::size_t kMegabyte = 1 << 20;
  for (int round = 0; round < 64; ++round) {
    const Cow text(std::string(kMegabyte, static_cast<char>('a' + (round % 26))));
    store->commit(std::vector<Change>{PutDocument{"note", "only", text}});
    ASSERT_LT(std::filesystem::file_size(path_ + "-wal"), 60 * kMegabyte);
  }
  EXPECT_EQ(store->load().document("note", "only")->front(), 'a' + (63 % 26));
}

TEST_F(RoundTrip, ABackupDuringWritesIsOneMoment) {
  const auto store = open_sqlite_store(path_);
  commit(*store, {sample_node(1)});
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int count = 1; count < 5000 && !stop.stop_requested(); ++count) {
      store->commit(std::vector<Change>{sample_claim(100 + count, sample_id(1)), TouchProvider{sample_id(1), count}});
      if (count % 7 == 0) store->tidy();
    }
  });
  for (int round = 0; round < 5; ++round) {
    const std::string copy = folder_ + "/copy" + std::to_string(round);
    back_up_sqlite(path_, copy);
    EXPECT_THROW(back_up_sqlite(path_, copy), Error);
    EXPECT_THAT(check_sqlite(copy), testing::IsEmpty());
    const Fleet fleet = open_sqlite_store(copy)->load();
    EXPECT_EQ(std::ssize(fleet.consumers()), fleet.provider(sample_id(1))->generation);
  }
}

}  // namespace
}  // namespace berth

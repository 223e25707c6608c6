// A large commit that is written ahead in parts, with other commits between them.
#include "tests/db/ledger_fixture.h"
#include "tests/support/faulty_vfs.h"

namespace berth {
namespace {

class StagedCommit : public LedgerTest {
 protected:
  void stage(Store& store, const std::vector<Change>& part) {
    store.staging()->stage(part);
    std::ranges::copy(part, std::back_inserter(staged_));
  }
  void land(Store& store, const std::vector<Change>& before, const std::vector<Change>& after) {
    store.staging()->commit_staged(before, after);
    for (const auto& changes : {before, std::exchange(staged_, {}), after}) {
      for (const Change& change : changes) expected_.apply(change);
    }
  }
  static Change note(const std::string& text) { return PutDocument{"note", "key", Cow(text)}; }

  std::vector<Change> staged_;
};

TEST_F(StagedCommit, CountsOnlyOnceItLandsAndThenAfterTheCommitsBetweenItsParts) {
  const auto store = open_sqlite_store(path_);
  commit(*store, {sample_node(1)});
  stage(*store, {sample_claim(7, sample_id(1))});
  commit(*store, {sample_node(2)});
  stage(*store, {note("staged")});
  commit(*store, {note("between")});
  EXPECT_EQ(dump(after_crash()), dump(expected_));
  EXPECT_FALSE(store->tidy());
  EXPECT_EQ(dump(after_crash()), dump(expected_));

  land(*store, {note("before")}, {});
  EXPECT_EQ(*expected_.document("note", "key"), "staged");
  EXPECT_EQ(store->journal_length(), 4);
  EXPECT_EQ(dump(after_crash()), dump(expected_));
  commit(*store, {note("later")});
  EXPECT_FALSE(store->tidy());
  EXPECT_EQ(dump(after_crash()), dump(expected_));
  EXPECT_EQ(ask("SELECT count(*) FROM journal"), "0");
}

TEST_F(StagedCommit, PartsThatACrashLeftBehindNeverCount) {
  {
    const auto store = open_sqlite_store(path_);
    commit(*store, {sample_node(1)});
    store->staging()->stage(std::vector{note("lost"), Change(sample_node(9))});
    EXPECT_EQ(dump(after_crash()), dump(expected_));
  }
  const auto store = open_sqlite_store(folder_ + "/crashed.db");
  commit(*store, {sample_node(2)});
  EXPECT_EQ(dump(store->load()), dump(expected_));
  store->staging()->discard_staged();
  stage(*store, {sample_node(3)});
  land(*store, {}, {sample_node(4)});
  EXPECT_EQ(dump(store->load()), dump(expected_));
}

TEST_F(StagedCommit, IsAllOrNothingWhicheverWriteOrSyncFails) {
  for (const DiskFault fault : {DiskFault::kFull, DiskFault::kWriteError, DiskFault::kSyncError}) {
    int failures = 0;
    for (int nth = 1; failures == nth - 1; ++nth) {
      for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(path_ + suffix);
      expected_ = {};
      staged_.clear();
      FaultyVfs vfs;
      const auto store = open_sqlite_store(path_, vfs.name());
      vfs.fail(fault, Lasting::kOnce, nth);
      try {
        stage(*store, {sample_node(1)});
        commit(*store, {sample_node(2)});
        stage(*store, {sample_claim(7, sample_id(1))});
        land(*store, {sample_node(3)}, {note("after")});
      } catch (const Error&) {
        ++failures;
      }
      vfs.heal();
      ASSERT_EQ(dump(store->load()), dump(expected_)) << nth;
      commit(*store, {sample_node(4)});
      ASSERT_EQ(dump(after_crash()), dump(expected_)) << nth;
    }
    EXPECT_GE(failures, 4);
  }
}

}  // namespace
}  // namespace berth

#include "tests/db/ledger_fixture.h"
#include "tests/support/faulty_vfs.h"

namespace berth {
namespace {

class DiskFaults : public LedgerTest {
 protected:
  // Creates, commits, folds and stops, with a fault somewhere on the way. Returns whether it struck.
  bool live_through(DiskFault fault, Lasting lasting, int nth) {
    for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(path_ + suffix);
    expected_ = {};
    vfs_.fail(fault, lasting, nth);
    std::unique_ptr<Store> store;
    try {
      store = open_sqlite_store(path_, vfs_.name());
      commit(*store, {sample_node(1), sample_node(2)});
      store->tidy();
      commit(*store, {sample_claim(7, sample_id(1)), TouchProvider{sample_id(1), 1, 1}});
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), Fault::kUnavailable);
      vfs_.heal();
      if (!store) store = open_sqlite_store(path_, vfs_.name());
      EXPECT_EQ(dump(store->load()), dump(expected_));
      EXPECT_EQ(dump(after_crash()), dump(expected_));
      commit(*store, {sample_node(3)});
    }
    store.reset();
    vfs_.heal();
    EXPECT_EQ(dump(open_sqlite_store(path_)->load()), dump(expected_));
    return vfs_.failures() > 0;
  }

  FaultyVfs vfs_;
};

TEST_F(DiskFaults, AtAnyWriteOrSyncKeepJustTheCommitsThatReturned) {
  for (const auto& [fault, lasting] : {std::pair{DiskFault::kFull, Lasting::kUntilHealed},
                                       {DiskFault::kWriteError, Lasting::kOnce},
                                       {DiskFault::kSyncError, Lasting::kOnce},
                                       {DiskFault::kSyncError, Lasting::kUntilHealed}}) {
    int nth = 1;
    while (live_through(fault, lasting, nth)) {
      ASSERT_FALSE(HasFailure()) << "fault " << static_cast<int>(fault) << " at call " << nth;
      ++nth;
    }
    EXPECT_GT(nth, 5);
  }
}

TEST_F(DiskFaults, AFullDiskCanStillBeOpenedAndRead) {
  make_sample_ledger();
  vfs_.fail(DiskFault::kFull);
  const auto store = open_sqlite_store(path_, vfs_.name());
  EXPECT_THROW(commit(*store, {sample_node(5)}), Error);
  EXPECT_EQ(dump(store->load()), dump(expected_));
}

TEST_F(DiskFaults, LoadDoesNotGuessWhileSyncsFail) {
  const auto store = open_sqlite_store(path_, vfs_.name());
  commit(*store, {sample_node(1)});
  vfs_.fail(DiskFault::kSyncError);
  EXPECT_THROW(commit(*store, {sample_node(2)}), Error);
  EXPECT_EQ(after_crash().node_count(), 2);  // The commit that failed is whole in the log.
  EXPECT_THROW(store->load(), Error);
  vfs_.heal();
  EXPECT_EQ(store->load().node_count(), 1);
  EXPECT_EQ(after_crash().node_count(), 1);
}

}  // namespace
}  // namespace berth

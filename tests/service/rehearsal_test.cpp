// A batch that was searched on a snapshot, against what happened on the writer meanwhile.
#include "service/scheduler/rehearsal.h"

#include <gtest/gtest.h>

#include "service/placing/batch.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

class RehearsedBatch : public testing::Test {
 protected:
  RehearsedBatch() {
    for (const char* name : {"a", "b"}) add_node(ledger_.fleet, {.name = name, .vcpus = 4, .zone = "z"});
    const Constraints rules{.zone = Symbol("z"), .group = Group{"apart"}};
    const std::vector batch{test_workload({.name = "x", .vcpus = 2, .constraints = rules}),
                            test_workload({.name = "y", .vcpus = 2, .constraints = rules})};
    rehearsal_.emplace(std::make_shared<const Fleet>(ledger_.fleet),
                       [&](Transaction& transaction) { schedule_batch(transaction, ledger_.config.chain(), batch); });
  }

  void replay(const Rehearsal::Mend& mend = {}) {
    rehearsal_->replay(ledger_.transaction, ledger_.config.chain(), mend);
  }

  TestLedger ledger_;
  std::optional<Rehearsal> rehearsal_;
};

TEST_F(RehearsedBatch, HoldsBesideAClaimThatLeavesItRoom) {
  add_resident(ledger_.fleet, "a", {.vcpus = 2});
  replay();
  EXPECT_EQ(ledger_.fleet.consumers().size(), 3U);
}

TEST_F(RehearsedBatch, IsOvertakenByAClaimThatDoesNot) {
  add_resident(ledger_.fleet, "a", {.vcpus = 3});
  EXPECT_THROW(replay(), Rehearsal::Overtaken);
}

TEST_F(RehearsedBatch, IsOvertakenByANewMemberOfItsGroup) {
  add_resident(ledger_.fleet, "b", {.constraints = {.group = Group{"apart"}}});
  EXPECT_THROW(replay(), Rehearsal::Overtaken);
}

TEST_F(RehearsedBatch, IsOvertakenByANodeThatChangesZoneOrGoes) {
  add_node(ledger_.fleet, {.name = "a", .vcpus = 4, .zone = "elsewhere"});
  EXPECT_THROW(replay(), Rehearsal::Overtaken);
  ledger_.fleet.apply(DropProvider{test_uuid("a")});
  EXPECT_THROW(replay(), Rehearsal::Overtaken);
}

TEST_F(RehearsedBatch, IsOvertakenByANamesake) {
  add_resident(ledger_.fleet, "a", {.name = "y"});
  EXPECT_THROW(replay(), Rehearsal::Overtaken);
}

TEST_F(RehearsedBatch, OnlyWhatNoLongerHoldsIsMended) {
  add_resident(ledger_.fleet, "a", {.vcpus = 3});
  int mended = 0;
  replay([&](Transaction& /*transaction*/, const Consumer& /*consumer*/) { return ++mended > 0; });
  EXPECT_EQ(mended, 1);
  EXPECT_EQ(ledger_.fleet.consumers().size(), 2U);
}

}  // namespace
}  // namespace berth

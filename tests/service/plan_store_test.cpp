#include "service/plans/plan_store.h"

#include "service/plans/application.h"
#include "service/plans/failed_moves.h"
#include "service/plans/retention.h"
#include "tests/service/plans.h"
#include "tests/support/memory_store.h"
#include "tests/support/refusal.h"

namespace berth {
namespace {

// Its first move is always good, so a refusal of the second must undo it.
Plan plan_of_two_moves() {
  return {.chain = "default",
          .goal = "slowdown",
          .moves = {{test_uuid("early"), "early", "crowded", "spare", 0, 1, "slowdown"},
                    {test_uuid("mover"), "mover", "crowded", "spare", 1, 2, "slowdown"}},
          .gain = 1};
}

Fleet fleet_for_two_moves() {
  Fleet fleet = fleet_with_one_good_move();
  add_resident(fleet, "crowded", {"early", "quiet"});
  return fleet;
}

void crowd_the_spare_node(Fleet& fleet) {
  for (const char* name : {"x", "y"}) add_resident(fleet, "spare", {name, "noisy"});
}

TEST(StalePlan, IsRefusedAndChangesNothing) {
  const struct {
    void (*meanwhile)(Fleet& fleet);
    const char* why;
  } cases[] = {
      {[](Fleet& fleet) { fleet.apply(DropConsumer{test_uuid("mover")}); }, "it is gone"},
      {[](Fleet& fleet) { fleet.apply(DropProvider{test_uuid("spare")}); }, "the node is gone"},
      {[](Fleet& fleet) { put_on_node(fleet, "mover", "spare"); }, "it has left"},
      {[](Fleet& fleet) { pin_workload(fleet, "mover"); }, "it is pinned"},
      {[](Fleet& fleet) { begin_resize(fleet, "mover"); }, "it is on the move"},
      {[](Fleet& fleet) { add_resident(fleet, "spare", {"rival", "quiet", 1, 1024, {.group = Group{"apart"}}}); },
       "no longer admits it"},
      {[](Fleet& fleet) { add_resident(fleet, "spare", {"large", "quiet", 3}); }, "no longer admits it"},
      {crowd_the_spare_node, "its gain has gone"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.why);
    Fleet fleet = fleet_for_two_moves();
    c.meanwhile(fleet);
    MemoryDatabase database(fleet);
    Metrics metrics;
    Writer writer(database.open(), 10, metrics);
    const auto error =
        error_from([&] { writer.run([](Transaction& tx) { apply_plan(tx, chain_of_pairs(), plan_of_two_moves()); }); });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->fault(), Fault::kConflict);
    EXPECT_EQ(error->code(), "berth.stale_plan");
    EXPECT_THAT(error->what(), testing::HasSubstr(c.why));
    EXPECT_EQ(home_of(*writer.snapshot(), "early"), "crowded");
    EXPECT_EQ(database.changes_stored(), 0U);
  }
}

TEST(StalePlan, ADrainOrARescueStandsEvenIfItNowCostsMore) {
  for (const char* purpose : {"drain", "qoe"}) {
    TestLedger ledger;
    ledger.fleet = fleet_for_two_moves();
    crowd_the_spare_node(ledger.fleet);
    Plan plan = plan_of_two_moves();
    plan.goal = plan.moves[0].why = plan.moves[1].why = purpose;
    apply_plan(ledger.transaction, chain_of_pairs(), plan);
    EXPECT_EQ(home_of(ledger.fleet, "mover"), "spare");
  }
}

TEST(PlanStore, GivesBackEveryFieldOfAPlan) {
  for (const bool flag : {false, true}) {
    TestLedger ledger;
    const Plan plan{
        .chain = "pack",
        .goal = "consolidate",
        .moves = {{Uuid{7, 8}, "a \"name\"", "from", "to", -0.25F, 3, "room", "For room.", {{"cell", {{kVcpu, 2}}}}}},
        .before = 1.5,
        .after = 1.25,
        .gain = 0.75,
        .drains = flag,
        .rescues = !flag,
        .stranded = {{"left", "it is pinned"}},
        .switch_off = {"from"},
        .reason = "Because.",
        .survive = "rack",
        .uncovered = {"r1"},
        .timed_out = flag};
    const Uuid id{1, 2};
    store_plan(ledger.transaction, {id, 123, "timer", flag, plan});
    const StoredPlan read = require_plan(ledger.fleet, id.text());
    EXPECT_EQ(read.id, id);
    EXPECT_EQ(read.time, 123);
    EXPECT_EQ(read.cause, "timer");
    EXPECT_EQ(read.applied, flag);
    EXPECT_EQ(read.plan.chain, "pack");
    ASSERT_EQ(moves_in(read.plan), "a \"name\": from > to");
    EXPECT_EQ(read.plan.moves[0].workload, plan.moves[0].workload);
    EXPECT_EQ(read.plan.moves[0].gain, -0.25F);
    EXPECT_EQ(read.plan.moves[0].wave, 3);
    EXPECT_EQ(read.plan.moves[0].why, "room");
    EXPECT_EQ(read.plan.goal, "consolidate");
    EXPECT_EQ(read.plan.switch_off, plan.switch_off);
    EXPECT_EQ(read.plan.before, 1.5);
    EXPECT_EQ(read.plan.after, 1.25);
    EXPECT_EQ(read.plan.gain, 0.75);
    EXPECT_EQ(read.plan.drains, flag);
    EXPECT_EQ(read.plan.rescues, !flag);
    EXPECT_EQ(stranded_in(read.plan), "left: it is pinned");
    EXPECT_EQ(read.plan.reason, "Because.");
    EXPECT_EQ(read.plan.moves[0].reason, "For room.");
    EXPECT_EQ(read.plan.moves[0].allocations, plan.moves[0].allocations);
    EXPECT_EQ(read.plan.survive, "rack");
    EXPECT_EQ(read.plan.uncovered, plan.uncovered);
    EXPECT_EQ(read.plan.timed_out, flag);
  }
}

TEST(PlanStore, KeepsTheNewestHundred) {
  TestLedger ledger;
  for (std::uint64_t number = 1; number <= 102; ++number)
    add_plan(ledger.transaction, ledger.config, {.id = {0, number}});
  EXPECT_EQ(ledger.fleet.documents(kPlanDocuments).size(), 100U);
  EXPECT_EQ(fault_from([&] { require_plan(ledger.fleet, Uuid{0, 2}.text()); }), Fault::kNotFound);
  EXPECT_EQ(require_plan(ledger.fleet, Uuid{0, 3}.text()).id.low, 3U);
  EXPECT_EQ(fault_from([&] { require_plan(ledger.fleet, "no id"); }), Fault::kNotFound);
}

TEST(PlanStore, KeepsWhatWasCarriedOutForAsLongAsEvents) {
  TestLedger ledger("[events]\nkeep_days = 2\n");
  ledger.fleet = fleet_for_two_moves();
  const Uuid id{0, 1};
  add_plan(ledger.transaction, ledger.config, {.id = id, .plan = plan_of_two_moves()});
  apply_stored_plan(ledger.transaction, ledger.config, {id.text()});
  std::uint64_t number = 1;
  for (const auto& [days, is_kept] : {std::pair(0, true), std::pair(1, true), std::pair(3, false)}) {
    Transaction later(ledger.fleet, ledger.changes, ledger.transaction.now() + (Timestamp{86'400} * days));
    for (int count = 0; count < 110; ++count)
      add_plan(later, ledger.config,
               {.id = {0, ++number}, .plan = {.moves = {{test_uuid("fixed"), "fixed", "crowded", "spare"}}}});
    EXPECT_EQ(ledger.fleet.document(kPlanDocuments, id.text()) != nullptr, is_kept) << days;
    EXPECT_EQ(ledger.fleet.documents(kPlanDocuments).size(), is_kept ? 101U : 100U);
    EXPECT_EQ(ledger.fleet.documents(kProgressDocuments).empty(), !is_kept);
  }
}

TEST(FailedMoves, BackOffEverLongerUntilOneSucceeds) {
  constexpr Timestamp kHour = 3600;
  TestLedger ledger;
  ledger.fleet = fleet_with_one_good_move();
  const auto restraint_at = [&](Timestamp hours) {
    const Restraint found = restraints_after_failures(ledger.fleet, hours * kHour)[test_uuid("mover")];
    return std::pair(found.barred.size(), !found.why_it_stays.empty());
  };
  const struct {
    Timestamp fails_at;
    Timestamp barred_until;
    bool is_grounded;
  } cases[] = {{100, 106, false}, {110, 122, false}, {130, 154, true}};
  for (const auto& c : cases) {
    Transaction then(ledger.fleet, ledger.changes, c.fails_at * kHour);
    remember_failure(then, test_uuid("mover"), "spare");
    EXPECT_EQ(restraint_at(c.fails_at + 5).second, c.is_grounded);
    EXPECT_EQ(restraint_at(c.barred_until - 1).first, 1U);
    EXPECT_EQ(restraint_at(c.barred_until), std::pair(std::size_t{0}, false));
  }
  set_moved_at(ledger.fleet, "mover", 131 * kHour);
  EXPECT_EQ(restraint_at(132), std::pair(std::size_t{0}, false));
}

TEST(PlanStore, AppliesAPlanOnceAndOnlyByItsOwnChain) {
  TestLedger ledger;
  ledger.fleet = fleet_for_two_moves();
  const Uuid id{0, 1};
  store_plan(ledger.transaction, {.id = id, .plan = plan_of_two_moves()});
  EXPECT_EQ(fault_from([&] { apply_stored_plan(ledger.transaction, Config(), {id.text()}); }), Fault::kConflict);

  EXPECT_TRUE(apply_stored_plan(ledger.transaction, ledger.config, {id.text()}).stored.applied);
  EXPECT_TRUE(require_plan(ledger.fleet, id.text()).applied);
  EXPECT_EQ(home_of(ledger.fleet, "mover"), "spare");

  for (const char* name : {"early", "mover"}) put_on_node(ledger.fleet, name, "crowded");
  EXPECT_EQ(fault_from([&] { apply_stored_plan(ledger.transaction, ledger.config, {id.text()}); }), Fault::kConflict);
  EXPECT_EQ(home_of(ledger.fleet, "mover"), "crowded");
}

}  // namespace
}  // namespace berth

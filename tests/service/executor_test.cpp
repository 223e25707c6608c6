// The executor, on a cloud in memory.
#include <gmock/gmock.h>

#include "service/executor/execution.h"
#include "service/placing/registration.h"
#include "service/plans/rebalancer.h"
#include "tests/service/memory_cloud.h"
#include "tests/support/ledger.h"
#include "tests/support/memory_store.h"

namespace berth {
namespace {

constexpr int kCloudNodes = 5;
constexpr int kCloudWorkloads = 12;

Fleet cloud_fleet() {
  Fleet fleet;
  for (int at = 0; at < kCloudNodes; ++at)
    add_node(fleet, {.name = fmt::format("n{}", at), .vcpus = 64, .memory_mb = 1 << 20});
  for (int at = 0; at < kCloudWorkloads; ++at)
    add_resident(fleet, fmt::format("n{}", at % kCloudNodes), {.name = fmt::format("vm{}", at)});
  return fleet;
}

// Two replicas on one ledger, of which `leader` leads.
struct ExecutorRig {
  explicit ExecutorRig(std::string_view settings, unsigned seed = 0, double trouble = 0)
      : config(test_config(settings)), cloud(seed, trouble) {
    set_log_level(LogLevel::kError);
    restart();
  }
  ExecutorRig(const ExecutorRig&) = delete;
  ~ExecutorRig() { set_log_level(LogLevel::kInfo); }

  void restart() {
    replicas.clear();
    writer.reset();
    writer.emplace(database.open(), 1000, metrics);
    for (int at = 0; at < 2; ++at) {
      replicas.emplace_back(Execution::Surroundings{&*writer,
                                                    &metrics,
                                                    {&cloud},
                                                    [this, at] { return leader == at; },
                                                    [this](const Fleet&, const PlannedMove&) { return last_sample; }});
    }
  }

  void tick(int times = 1) {
    for (int done = 0; done < times; ++done) {
      cloud.tick(*writer);
      try {
        replicas[leader].tick(config, now += step);
      } catch (const Crash&) {
        ++crashes;
        restart();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it lost the lead, and its ticker would log that.
      }
    }
  }

  // Each of so many workloads from `first` on goes to the next node but `hop`, two to a wave.
  StoredPlan propose(int first, int count, int hop = 1, const std::string& cause = "request") {
    StoredPlan stored{Uuid::ordered(), now, cause, false, {.chain = "default", .goal = "slowdown"}};
    const Snapshot fleet = writer->snapshot();
    for (int at = 0; at < count; ++at) {
      const Consumer& consumer = *fleet->find_consumer(fmt::format("vm{}", (first + at) % kCloudWorkloads));
      const NodeId home = home_of(*fleet, consumer);
      stored.plan.moves.push_back({consumer.uuid, consumer.name, fleet->node(home).root().name,
                                   fleet->node((home + hop) % kCloudNodes).root().name, 1, 1 + (at / 2), "slowdown"});
    }
    writer->run([&](Transaction& transaction) { store_plan(transaction, stored); });
    return stored;
  }

  StoredPlan approved(const StoredPlan& stored) {
    writer->run([&](Transaction& transaction) { approve_plan(transaction, stored, {"operator", now}); });
    return stored;
  }

  void cancel(const StoredPlan& stored) {
    if (has_ended(stored)) return;
    writer->run([&](Transaction& transaction) { cancel_plan(transaction, stored); });
    cloud.cancelled.insert(stored.id);
  }

  [[nodiscard]] bool has_ended(const StoredPlan& stored) const {
    return std::ranges::all_of(progress_of(*writer->snapshot(), stored), &MoveProgress::has_ended);
  }
  [[nodiscard]] std::string_view state(const StoredPlan& stored) const {
    return plan_state(*writer->snapshot(), stored, progress_of(*writer->snapshot(), stored), false);
  }
  [[nodiscard]] std::string waits_for(const StoredPlan& stored) const {
    return kApprovals.get(*writer->snapshot(), stored.id.text())->waits_for;
  }

  Config config;
  MemoryCloud cloud;
  MemoryDatabase database{cloud_fleet()};
  Metrics metrics;
  std::optional<Writer> writer;
  std::vector<Execution> replicas;
  int leader = 0;
  int crashes = 0;
  Timestamp now = unix_time();
  Timestamp step = 1;
  Timestamp last_sample = 0;
};

void expect_limits_hold(const MemoryCloud& cloud, std::size_t max_running) {
  std::map<std::string, Uuid> plan_on;
  std::map<Uuid, std::int64_t> wave_of;
  std::size_t running = 0;
  for (const auto& [key, migration] : cloud.migrations) {
    if (!migration.is_running()) continue;
    ++running;
    EXPECT_EQ(wave_of.try_emplace(key.first, migration.move.wave).first->second, migration.move.wave);
    for (const std::string& node : {migration.move.from, migration.move.to})
      EXPECT_EQ(plan_on.try_emplace(node, key.first).first->second, key.first);
  }
  EXPECT_LE(running, max_running);
}

// What the plan says of each move is what the cloud did. Then both forget the plan.
void expect_truth_and_forget(ExecutorRig& rig, const StoredPlan& stored, std::map<MoveState, int>& counts) {
  const auto progress = progress_of(*rig.writer->snapshot(), stored);
  for (std::size_t at = 0; at < progress.size(); ++at) {
    const auto made = rig.cloud.migrations.extract({stored.id, stored.plan.moves[at].workload});
    EXPECT_TRUE(made.empty() || made.mapped().has_ended);
    EXPECT_EQ(progress[at].state == MoveState::kDone, !made.empty() && made.mapped().outcome == MoveState::kDone);
    ++counts[progress[at].state];
  }
  rig.writer->run([&, id = stored.id.text()](Transaction& transaction) {
    for (const std::string& kind : {kPlanDocuments, kProgressDocuments, kApprovalDocuments})
      drop_documents(transaction, kind, id, id + '~');
    for (const char* kind : {"recent_move", "failed_moves"}) drop_documents(transaction, kind, "", "~");
  });
}

TEST(Executor, AThousandPlansRunNoMoveTwiceNoneAfterACancelAndKeepTheLimits) {
  ExecutorRig rig("[executor]\nmode = approved\nmax_running = 3\nmax_failures = 1000\npatience = 4\n", 1, 0.05);
  std::mt19937 random(1);
  std::map<MoveState, int> counts;
  int changes_of_leader = 0;
  rig.cloud.before_commit = [&](const MoveOrder& order) {
    if (random() % 40 == 0) rig.cancel(order.plan);
    if (random() % 40 == 0) rig.leader = ++changes_of_leader % 2;
  };
  for (int pair = 0; pair < 500 && !HasFailure(); ++pair) {
    SCOPED_TRACE(pair);
    const int first = static_cast<int>(random() % kCloudWorkloads);
    const auto any_plan = [&](int from) {
      return rig.approved(rig.propose(from, 1 + static_cast<int>(random() % 4), 1 + static_cast<int>(random() % 4)));
    };
    const std::array plans{any_plan(first), any_plan(first + 4)};
    for (int ticks = 0; !rig.has_ended(plans[0]) || !rig.has_ended(plans[1]); ++ticks) {
      ASSERT_LT(ticks, 300);
      if (random() % 30 == 0) rig.cancel(plans[random() % 2]);
      if (random() % 30 == 0) rig.leader = ++changes_of_leader % 2;
      rig.tick();
      expect_limits_hold(rig.cloud, 3);
    }
    for (const StoredPlan& plan : plans) expect_truth_and_forget(rig, plan, counts);
    EXPECT_TRUE(kRunningMoves.texts(*rig.writer->snapshot()).empty());
  }
  EXPECT_GT(counts[MoveState::kDone], 1000);
  EXPECT_GT(std::min({counts[MoveState::kFailed], counts[MoveState::kSkipped], rig.crashes, changes_of_leader}), 50);
  EXPECT_GT(rig.cloud.aborts, 10);
}

TEST(Executor, EachModeRunsOnlyWhatItShould) {
  const struct {
    const char* mode;
    std::string_view approved, unasked, requested;
  } cases[] = {{"off", "approved", "proposed", "proposed"},
               {"approved", "done", "proposed", "proposed"},
               {"automatic", "done", "done", "proposed"}};
  for (const auto& c : cases) {
    ExecutorRig rig(fmt::format("[executor]\nmode = {}\n", c.mode));
    const std::array plans{rig.approved(rig.propose(0, 2)), rig.propose(2, 2, 1, "timer"), rig.propose(4, 2)};
    rig.tick(20);
    EXPECT_EQ((std::array{rig.state(plans[0]), rig.state(plans[1]), rig.state(plans[2])}),
              (std::array{c.approved, c.unasked, c.requested}))
        << c.mode;
  }
}

TEST(Executor, TheRebalancersPlansKeepToItsHourAndItsQuietHoursButAPersonsDoNot) {
  ExecutorRig limited("[executor]\nmode = automatic\n[rebalancer]\nmax_moves_per_hour = 3\n");
  const StoredPlan large = limited.propose(0, 5, 1, "timer");
  limited.tick(20);
  EXPECT_EQ(limited.cloud.migrations.size(), 3U);
  EXPECT_THAT(limited.waits_for(large), testing::HasSubstr("max_moves_per_hour"));

  ExecutorRig quiet("[executor]\nmode = automatic\n[rebalancer]\nquiet_hours = 0-12, 12-24\n");
  const std::array plans{quiet.propose(0, 2, 1, "timer"), quiet.approved(quiet.propose(2, 2))};
  quiet.tick(10);
  EXPECT_EQ((std::array{quiet.state(plans[0]), quiet.state(plans[1])}),
            (std::array<std::string_view, 2>{"approved", "done"}));
  quiet.step = 3600;
  quiet.tick();
  EXPECT_EQ(quiet.state(plans[0]), "stale");
}

TEST(Executor, FailuresInARowThrowTheStopSwitchUntilSomebodyReleasesIt) {
  ExecutorRig rig("[executor]\nmode = approved\nmax_running = 1\n");
  rig.cloud.fails_all = true;
  StoredPlan stored = rig.propose(0, 5);
  for (PlannedMove& move : stored.plan.moves) move.why = "rule";
  rig.writer->run([&](Transaction& transaction) { store_plan(transaction, stored); });
  rig.approved(stored);
  rig.tick(40);
  EXPECT_EQ(rig.cloud.migrations.size(), 3U);
  EXPECT_THAT(why_rebalancer_stopped(*rig.writer->snapshot()), testing::StartsWith("3 moves failed in a row"));
  rig.cloud.fails_all = false;
  rig.writer->run([](Transaction& transaction) { set_rebalancer_stopped(transaction, false); });
  rig.tick(20);
  EXPECT_EQ(rig.cloud.migrations.size(), 5U);
}

TEST(Executor, StaleSamplesHoldAGoalUpButNoDrainAndTheDrainedNodeOpensAgain) {
  ExecutorRig rig("[executor]\nmode = approved\n");
  rig.last_sample = rig.now - 7200;
  const StoredPlan goal = rig.approved(rig.propose(0, 1));
  StoredPlan drain = rig.propose(2, 1);
  drain.plan = {"default", "drain", drain.plan.moves};
  drain.plan.drains = true;
  drain.plan.drained = {"n2"};
  rig.writer->run([&](Transaction& transaction) { store_plan(transaction, drain); });
  rig.approved(drain);
  rig.tick(10);
  EXPECT_EQ((std::array{rig.state(goal), rig.state(drain)}), (std::array<std::string_view, 2>{"approved", "done"}));
  EXPECT_THAT(executor_state(*rig.writer->snapshot()).paused, testing::HasSubstr("has had no sample"));
  EXPECT_THAT(rig.cloud.closed, testing::ElementsAre("n2"));
  rig.last_sample = rig.now;
  rig.writer->run([](Transaction& transaction) { set_node_open(transaction, "n2", true); });
  rig.tick(10);
  EXPECT_EQ(rig.state(goal), "done");
  EXPECT_EQ(executor_state(*rig.writer->snapshot()).paused, "");
  EXPECT_THAT(rig.cloud.closed, testing::IsEmpty());
}

}  // namespace
}  // namespace berth

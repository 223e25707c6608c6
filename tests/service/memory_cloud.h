// A cloud in memory for the executor, with every failure that a real one has.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "service/executor/records.h"

namespace berth {

// Thrown through the executor, as if its process had been killed there.
struct Crash {};

class MemoryCloud final : public Driver {
 public:
  using Key = std::pair<Uuid, Uuid>;  // A plan and a workload.

  struct Migration {
    PlannedMove move;
    int ticks_to_arrive = 0;  // The request is still on its way.
    int ticks_to_run = 0;
    MoveState outcome = MoveState::kDone;
    bool has_ended = false;

    [[nodiscard]] bool is_running() const { return ticks_to_arrive == 0 && !has_ended; }
  };

  MemoryCloud(unsigned seed, double trouble) : random_(seed), trouble_(trouble) {}

  [[nodiscard]] bool runs(const Node& /*node*/) const override { return true; }

  MoveReport start(const MoveOrder& order, const Commit& commit) override {
    maybe_fail();
    before_commit(order);
    const bool was_cancelled = cancelled.contains(order.plan.id);
    if (!commit("receipt")) return {};
    EXPECT_FALSE(was_cancelled) << "a move started after a cancel";
    maybe_fail();
    if (happens()) return {MoveState::kFailed, "refused"};
    const Migration migration{order.move, happens() ? 2 : 0, static_cast<int>(random_() % 3),
                              happens() || fails_all ? MoveState::kFailed : MoveState::kDone};
    EXPECT_TRUE(migrations.emplace(Key(order.plan.id, order.move.workload), migration).second) << "a move ran twice";
    if (migration.ticks_to_arrive > 0) fail(Fault::kUnavailable, "no answer");
    maybe_fail();
    return {MoveState::kRunning};
  }

  MoveReport look(const MoveOrder& order) override {
    maybe_fail();
    const auto found = migrations.find({order.plan.id, order.move.workload});
    if (found == migrations.end() || found->second.ticks_to_arrive > 0) return {};
    return {found->second.has_ended ? found->second.outcome : MoveState::kRunning};
  }

  bool abort(const MoveOrder& order) override {
    maybe_fail();
    Migration& migration = migrations.at({order.plan.id, order.move.workload});
    if (random_() % 2 == 0) return false;
    migration.outcome = MoveState::kFailed;
    ++aborts;
    return true;
  }

  void close(const Node& node, const std::string& /*plan*/) override { closed.insert(node.root().name); }
  void open(const Node& node) override { closed.erase(node.root().name); }

  // Lets time pass, and records in the ledger the migrations that succeed.
  void tick(Writer& writer) {
    for (auto& entry : migrations) {
      Migration& migration = entry.second;
      if (migration.has_ended ||
          (migration.ticks_to_arrive > 0 ? migration.ticks_to_arrive-- : migration.ticks_to_run--) > 0)
        continue;
      migration.has_ended = true;
      if (migration.outcome != MoveState::kDone) continue;
      writer.run([&](Transaction& transaction) {
        Consumer moved = *transaction.fleet().consumer(migration.move.workload);
        for (Allocation& each : moved.allocations)
          each.provider = transaction.fleet().find_node(migration.move.to)->root().uuid;
        transaction.write_consumer(moved);
      });
    }
  }

  std::map<Key, Migration> migrations;
  std::set<Uuid> cancelled;
  std::set<std::string> closed;
  std::function<void(const MoveOrder&)> before_commit = [](const MoveOrder& /*order*/) {};
  bool fails_all = false;
  int aborts = 0;

 private:
  bool happens() { return std::bernoulli_distribution(trouble_)(random_); }
  void maybe_fail() {
    if (happens()) fail(Fault::kUnavailable, "timed out");
    if (happens() && random_() % 4 == 0) throw Crash();  // NOLINT(hicpp-exception-baseclass): nothing may catch it.
  }

  std::mt19937 random_;
  double trouble_;
};

}  // namespace berth

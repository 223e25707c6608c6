#include "service/ledger/writer.h"

#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <future>
#include <random>

#include "db/sqlite/store.h"
#include "service/placing/registration.h"
#include "service/placing/schedule.h"
#include "tests/support/faulty_vfs.h"
#include "tests/support/ledger.h"

namespace berth {
namespace {

class WriterTest : public testing::Test {
 protected:
  WriterTest() {
    set_log_level(LogLevel::kError);
    std::filesystem::create_directory(folder_);
  }
  ~WriterTest() override {
    vfs_.heal();
    writer_.reset();
    std::filesystem::remove_all(folder_);
  }

  void restart(std::size_t queue_limit = 100) {
    writer_.reset();
    writer_.emplace(open_sqlite_store(folder_ / "berth.db", vfs_.name()), queue_limit, metrics_);
  }

  bool accepts(const Writer::Job& job) {
    try {
      writer_->run(job);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  bool places(const std::string& name, std::int64_t vcpus = 1) {
    bool placed = false;
    const Workload workload = test_workload({.name = name, .vcpus = vcpus, .memory_mb = 1});
    return accepts([&](Transaction& tx) { placed = !schedule(tx, config_.chain(), workload).is_refusal(); }) && placed;
  }

  bool sets_node(const std::string& name, std::int64_t vcpus) {
    return accepts([&](Transaction& tx) { register_node(tx, test_provider({.name = name, .vcpus = vcpus})); });
  }

  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / Uuid::random().text();
  FaultyVfs vfs_;
  Metrics metrics_;
  Config config_ = test_config();
  std::optional<Writer> writer_;
};

TEST_F(WriterTest, KeepsEveryAcknowledgedClaimThroughDiskFaults) {
  constexpr int kClients = 8;
  int round = 0;
  restart();
  for (const auto fault : {DiskFault::kFull, DiskFault::kWriteError, DiskFault::kSyncError}) {
    for (const auto lasting : {Lasting::kOnce, Lasting::kUntilHealed}) {
      const std::string node = fmt::format("node-{}", ++round);
      ASSERT_TRUE(sets_node(node, 100));
      vfs_.fail(fault, lasting, 3);
      std::vector<std::future<std::vector<std::string>>> clients(kClients);
      for (int client = 0; client < kClients; ++client) {
        clients[client] = std::async(std::launch::async, [&, client] {
          std::vector<std::string> acknowledged;
          for (int count = 0; count < 20; ++count) {
            const std::string name = fmt::format("{}-{}-{}", round, client, count);
            if (places(name)) acknowledged.push_back(name);
          }
          return acknowledged;
        });
      }
      for (auto& client : clients) client.wait();
      EXPECT_GT(vfs_.failures(), 0);
      vfs_.heal();
      while (!sets_node(node, 101)) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      const std::size_t served = writer_->snapshot()->consumers().size();
      restart();
      const Snapshot fleet = writer_->snapshot();
      EXPECT_EQ(fleet->consumers().size(), served);
      for (auto& client : clients) {
        for (const auto& name : client.get()) EXPECT_NE(fleet->find_consumer(name), nullptr) << name;
      }
      fleet->for_each_node([](const Node& each) { EXPECT_GE(each.root().inventory(kVcpu)->free(), 0); });
    }
  }
}

TEST_F(WriterTest, AJobThatFailsHalfWayChangesNothing) {
  restart();
  EXPECT_FALSE(accepts([](Transaction& tx) {
    register_node(tx, test_provider({.name = "a"}));
    invalid("no");
  }));
  EXPECT_TRUE(sets_node("b", 1));
  EXPECT_EQ(writer_->snapshot()->node_count(), 1U);
  restart();
  EXPECT_EQ(writer_->snapshot()->find_node("a"), nullptr);
}

TEST_F(WriterTest, CountsAJobThatHoldsTheOthersUp) {
  restart();
  writer_->run([](Transaction&) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); });
  EXPECT_NE(metrics_.render().find("berth_writer_long_jobs_total 1\n"), std::string::npos);
}

TEST_F(WriterTest, RefusesWritesBeyondItsQueue) {
  restart(1);
  std::promise<void> release;
  writer_->submit([gate = release.get_future().share()](Transaction&) { gate.wait(); }, [](const auto&) {});
  EXPECT_FALSE(sets_node("a", 1));
  release.set_value();
}

TEST_F(WriterTest, AgreesWithASimpleModelOfTheLedger) {
  std::mt19937 random(7);
  std::map<std::string, std::int64_t> capacity;
  std::map<std::string, std::pair<std::string, std::int64_t>> claims;
  const auto used = [&](const std::string& node) {
    std::int64_t sum = 0;
    for (const auto& [name, claim] : claims) sum += claim.first == node ? claim.second : 0;
    return sum;
  };
  restart();
  for (int step = 0; step < 1500; ++step) {
    SCOPED_TRACE(step);
    const std::string node = fmt::format("n{}", random() % 4);
    const std::string name = fmt::format("w{}", random() % 16);
    const std::int64_t amount = 1 + static_cast<std::int64_t>(random() % 6);
    const auto action = random() % 100;
    if (action < 10) {
      ASSERT_TRUE(sets_node(node, 2 * amount));
      capacity[node] = 2 * amount;
    } else if (action < 20) {
      const bool removable = capacity.contains(node) && used(node) == 0;
      ASSERT_EQ(accepts([&](Transaction& tx) { remove_node(tx, node); }), removable);
      if (removable) capacity.erase(node);
    } else if (action < 45) {
      const auto has_room = [&](const auto& entry) { return used(entry.first) + amount <= entry.second; };
      const bool fits = claims.contains(name) ? claims[name].second == amount : std::ranges::any_of(capacity, has_room);
      ASSERT_EQ(places(name, amount), fits);
      if (!fits || claims.contains(name)) continue;
      const Snapshot fleet = writer_->snapshot();
      const std::string chosen = fleet->provider(fleet->find_consumer(name)->allocations[0].provider)->name;
      ASSERT_TRUE(has_room(*capacity.find(chosen)));
      claims[name] = {chosen, amount};
    } else if (action < 70) {
      const std::int64_t growth =
          amount - (claims.contains(name) && claims[name].first == node ? claims[name].second : 0);
      const bool fits = capacity.contains(node) && (growth <= 0 || used(node) + growth <= capacity[node]);
      const Workload workload = test_workload({.name = name, .vcpus = amount, .memory_mb = 1});
      ASSERT_EQ(accepts([&](Transaction& tx) { register_workload(tx, workload, node); }), fits);
      if (fits) claims[name] = {node, amount};
    } else if (action < 98) {
      const auto release = [&](Transaction& tx) { tx.record(DropConsumer{require_workload(tx.fleet(), name).uuid}); };
      ASSERT_EQ(accepts(release), claims.erase(name) == 1);
    } else {
      restart();
    }
    const Snapshot fleet = writer_->snapshot();
    ASSERT_EQ(fleet->node_count(), capacity.size());
    ASSERT_EQ(fleet->consumers().size(), claims.size());
    for (const auto& [each, total] : capacity) {
      const Inventory& inventory = *fleet->find_node(each)->root().inventory(kVcpu);
      ASSERT_EQ(std::pair(inventory.total, inventory.used), std::pair(total, used(each)));
    }
  }
}

}  // namespace
}  // namespace berth

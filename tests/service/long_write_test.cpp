// A long job on its branch, against the writes that are made while it runs.
#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <thread>

#include "base/json.h"
#include "base/log.h"
#include "db/sqlite/store.h"
#include "service/ledger/writer.h"
#include "tests/support/demand.h"
#include "tests/support/fleet_dump.h"

namespace berth {
namespace {

constexpr std::size_t kLong = 1000;

Writer::Job claiming(const std::string& name, const std::string& node, std::int64_t vcpus = 1,
                     const Constraints& rules = {}) {
  Consumer consumer{.uuid = test_uuid(name), .name = name, .allocations = {{test_uuid(node), kVcpu, vcpus}}};
  consumer.set_constraints(rules);
  return [consumer](Transaction& tx) { tx.write_consumer(consumer); };
}

Writer::Job recording(const Change& change) {
  return [change](Transaction& tx) { tx.record(change); };
}

class LongWrite : public testing::Test {
 protected:
  LongWrite() {
    set_log_level(LogLevel::kError);
    for (const char* name : {"a", "b", "c"})
      writer_.run([&](Transaction& tx) { tx.put_provider(test_provider({.name = name, .vcpus = 8})); });
  }

  // `meanwhile` is written and acknowledged during the job's first try. Returns how many tries the job took.
  int tries_of(const Writer::Job& job, const Writer::Job& meanwhile, const Branch::Judge& judge = {}) {
    int tries = 0;
    writer_.run_long(
        kLong,
        [&](Transaction& tx) {
          job(tx);
          if (++tries == 1) writer_.run(meanwhile);
        },
        judge);
    return tries;
  }
  std::int64_t used_on(const char* node) { return writer_.snapshot()->provider_named(node)->inventory(kVcpu)->used; }
  void expect_stored_as_served() { EXPECT_EQ(dump(read_sqlite_ledger(path_)), dump(*writer_.snapshot())); }

  struct Folder {
    std::string path = testing::TempDir() + Uuid::random().text();

    Folder() { std::filesystem::create_directory(path); }
    ~Folder() { std::filesystem::remove_all(path); }
  } folder_;
  std::string path_ = folder_.path + "/ledger.db";
  Metrics metrics_;
  Writer writer_{open_sqlite_store(path_), 1000, metrics_, {.feed_limits = [] { return FeedLimits{1000, 1000}; }}};
};

TEST_F(LongWrite, OtherWritesGoOnAndDoNotSeeIt) {
  const auto meanwhile = [](Transaction& tx) {
    EXPECT_EQ(tx.fleet().find_consumer("long"), nullptr);
    claiming("short", "a", 3)(tx);
  };
  EXPECT_EQ(tries_of(claiming("long", "a", 5), meanwhile), 1);
  EXPECT_EQ(used_on("a"), 8);
  // Each of the two must look like a change to a client that read the provider before it.
  EXPECT_EQ(writer_.snapshot()->provider_named("a")->generation, 2);
  std::string placed;
  scan_feed(*writer_.snapshot(), 0, {}, [&](const FeedEntry& entry) {
    placed += fmt::format("{}{} ", entry.id, Json::parse(entry.json)["workload"].text());
    return true;
  });
  EXPECT_EQ(placed, "1 2 3 4short 5long ");
  expect_stored_as_served();
}

TEST_F(LongWrite, NeverTakesRoomThatWasClaimedOrHeldMeanwhile) {
  EXPECT_THROW(tries_of(claiming("long", "a", 5), claiming("short", "a", 4)), Error);
  const Hold hold{{{test_uuid("b"), kVcpu, 4}}, 0, INT64_MAX};
  EXPECT_THROW(tries_of(claiming("long", "b", 5), recording(PutDocument{kHoldDocuments, "h", Cow(hold.text())})),
               Error);
  EXPECT_EQ(used_on("a") + used_on("b"), 4);
  expect_stored_as_served();
}

TEST_F(LongWrite, StartsAgainIfWhatItChangesWasChangedMeanwhile) {
  const Constraints grouped{.group = Group{"g"}};
  EXPECT_EQ(tries_of(claiming("x", "a"), claiming("x", "b")), 2);
  EXPECT_EQ(tries_of(claiming("x", "b"), recording(DropConsumer{test_uuid("x")})), 2);
  EXPECT_EQ(tries_of(claiming("y", "a", 1, grouped), claiming("z", "b", 1, grouped)), 2);
  const auto note = [](const char* text) { return recording(PutDocument{"note", "n", Cow(std::string(text))}); };
  EXPECT_EQ(tries_of(note("long"), note("short")), 2);
  const auto resizing = [](const char* node) { return recording(PutProvider{Cow(test_provider({.name = node}))}); };
  EXPECT_EQ(tries_of(claiming("v", "a"), resizing("a")), 2);
  EXPECT_EQ(tries_of(claiming("w", "a"), resizing("new")), 1);
  EXPECT_THROW(tries_of(claiming("u", "c"), [](Transaction& tx) { tx.drop_provider(test_uuid("c")); }), Error);
  expect_stored_as_served();
}

TEST_F(LongWrite, NeverTakesANameThatWasGivenMeanwhile) {
  const auto namesake = [](Transaction& tx) {
    tx.write_consumer({.uuid = test_uuid("other"), .name = "x", .allocations = {{test_uuid("b"), kVcpu, 1}}});
  };
  EXPECT_THROW(tries_of(claiming("x", "a"), namesake), Error);
  EXPECT_EQ(used_on("a"), 0);
}

TEST_F(LongWrite, StartsAgainOnlyIfItIsWhatTheJudgeHoldsAgainstAClaim) {
  const auto alone = [](const Fleet& fleet, const Consumer& claim) {
    return node_holding(fleet, claim.allocations).resident_count() == 0;
  };
  EXPECT_EQ(tries_of(claiming("x", "a"), claiming("y", "a"), alone), 2);
  EXPECT_EQ(tries_of(claiming("z", "a"), claiming("w", "a"), alone), 1);
}

TEST_F(LongWrite, KeepsWhatWasDerivedMeanwhile) {
  writer_.run(claiming("old", "a"));
  const auto deriving = [](Transaction& tx) {
    tx.overlay(std::string("result"));
    tx.derive(PutDocument{"derived", "key", Cow(std::string("text"))});
    set_typical(tx.fleet_to_derive(), steady_forecast(0.25F, false));
    tx.fleet_to_derive().set_forecast(test_uuid("old"), steady_forecast(1));
    tx.fleet_to_derive().renew_demand(0, {.has_samples = true});
  };
  EXPECT_EQ(tries_of(claiming("long", "a", 4), deriving), 1);
  const Snapshot fleet = writer_.snapshot();
  EXPECT_EQ(*fleet->overlays().find<std::string>(), "result");
  EXPECT_EQ(*fleet->document("derived", "key"), "text");
  EXPECT_TRUE(fleet->node(0).demand->evidence.has_samples);
  EXPECT_NEAR(fleet->node(0).demand->runnable.average, 2, 0.05);
}

TEST_F(LongWrite, BesideAStreamOfWritesLosesNoneAndExceedsNoCapacity) {
  constexpr int kNodes = 40;
  constexpr int kRoom = 70;
  writer_.run([](Transaction& tx) {
    for (int at = 0; at < kNodes; ++at) tx.put_provider(test_provider({.name = std::to_string(at), .vcpus = kRoom}));
  });
  std::set<std::string> acknowledged;
  std::jthread stream([&](const std::stop_token& stop) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test is seeded.
    for (int at = 0; !stop.stop_requested() && at < 600; ++at) {
      const std::string name = fmt::format("short{}", at);
      try {
        writer_.run(claiming(name, std::to_string(random() % kNodes)));
        acknowledged.insert(name);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the node is full.
      }
    }
  });
  std::size_t uploaded = 0;
  for (int round = 0; round < 4; ++round) {
    try {
      writer_.run_long(kLong, [&](Transaction& tx) {
        for (int at = 0; at < 16 * kNodes; ++at)
          claiming(fmt::format("long{}-{}", round, at), std::to_string(at % kNodes))(tx);
      });
      uploaded += std::size_t{16} * kNodes;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a node is full.
    }
  }
  stream = {};
  const Snapshot fleet = writer_.snapshot();
  EXPECT_GE(uploaded, 2U * 16 * kNodes);
  EXPECT_EQ(fleet->consumers().size(), uploaded + acknowledged.size());
  for (const std::string& name : acknowledged) EXPECT_NE(fleet->find_consumer(name), nullptr) << name;
  fleet->for_each_node([](const Node& node) { EXPECT_GE(node.root().inventory(kVcpu)->free(), 0); });
  expect_stored_as_served();
}

}  // namespace
}  // namespace berth

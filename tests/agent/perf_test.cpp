#include "agent/host/perf.h"

#include <gtest/gtest.h>
#include <linux/perf_event.h>

#include <chrono>
#include <thread>

namespace berth::agent {
namespace {

TEST(Perf, ScalesByTheIntervalsOwnShareOfTheHardware) {
  const PairReading before{2, 1000, 1000, {500, 50}};
  EXPECT_EQ(scaled_counts(before, {2, 2000, 2000, {600, 60}}), (std::array<double, 2>{100, 10}));
  EXPECT_EQ(scaled_counts(before, {2, 2000, 1250, {600, 60}}), (std::array<double, 2>{400, 40}));
}

TEST(Perf, TellsAnIdleCgroupFromOneThatWasNeverCounted) {
  const PairReading before{2, 1000, 1000, {500, 50}};
  EXPECT_EQ(scaled_counts(before, before)[0], 0);
  EXPECT_TRUE(std::isnan(scaled_counts(before, {2, 2000, 1000, {500, 50}})[0]));
}

TEST(Perf, CountsTheThirdLevelCacheOnZenOrNone) {
  const auto events = [](const std::string& vendor, int family) {
    return last_level_cache_events("vendor_id\t: " + vendor + "\ncpu family\t: " + std::to_string(family) + "\n");
  };
  EXPECT_EQ(events("GenuineIntel", 6)->configs[1], PERF_COUNT_HW_CACHE_MISSES);
  EXPECT_FALSE(events("AuthenticAMD", 23));
  EXPECT_EQ(events("AuthenticAMD", 25)->type, PERF_TYPE_RAW);
}

// Software events take the same path as the processor's, which virtual machines often lack.
constexpr EventPair kClocks{PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_DUMMY}};

TEST(Perf, ReadsAGroupFromTheKernel) {
  PairCounter counter(kClocks, "", {0});
  if (counter.reads() == 0) GTEST_SKIP() << "perf_event_open is not allowed here";
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const auto [nanoseconds, nothing] = counter.take();
  EXPECT_GT(nanoseconds, 15e6);
  EXPECT_EQ(nothing, 0);
}

TEST(Perf, CountsOnEveryCpuOrOnNone) {
  EXPECT_TRUE(std::isnan(PairCounter(kClocks, "", {0, 60'000}).take()[0]));
  EXPECT_TRUE(std::isnan(PairCounter(kClocks, "/no/such/cgroup", {0}).take()[0]));
}

}  // namespace
}  // namespace berth::agent

#include <gmock/gmock.h>

#include <random>

#include "service/telemetry/store.h"

namespace berth {
namespace {

Subject workload_subject(std::uint64_t number) { return {SubjectKind::kWorkload, {0, number}}; }

Sample cpu_sample(std::uint64_t subject, double time) {
  return {workload_subject(subject), time, {{Symbol("cpu"), static_cast<float>(time)}}};
}

TEST(TelemetryStore, KeepsTheNewestSamplesInOrderWhateverTheirArrival) {
  std::vector<Sample> samples;
  for (int time = 0; time < 200; ++time) samples.insert(samples.end(), 2, cpu_sample(1, time));
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::ranges::shuffle(samples, std::mt19937(seed));
    TelemetryStore store;
    store.add(samples, {.samples = 3}, 200);
    const Series series = store.series(workload_subject(1));
    EXPECT_THAT(series.times, testing::ElementsAre(197, 198, 199));
    EXPECT_THAT(series.values, testing::ElementsAre(197, 198, 199));
  }
}

TEST(TelemetryStore, ARepeatIsNoChange) {
  TelemetryStore store;
  const std::vector samples{cpu_sample(1, 1), cpu_sample(2, 1)};
  store.add(samples, {}, 0);
  const auto revision = store.list(SubjectKind::kWorkload).back().revision;
  store.add(samples, {}, 0);
  EXPECT_TRUE(store.list(SubjectKind::kWorkload, revision).empty());
  store.add(std::vector{cpu_sample(1, 2)}, {}, 0);
  EXPECT_EQ(store.list(SubjectKind::kWorkload, revision).size(), 1);
  EXPECT_TRUE(store.list(SubjectKind::kNode).empty());
}

TEST(TelemetryStore, StaysWithinItsMemoryByShorteningEverySeries) {
  const TelemetryConfig config{.memory_bytes = 30'000};
  TelemetryStore store;
  for (int time = 0; time < 300; ++time) {
    for (int subject = 0; subject < 30; ++subject)
      ASSERT_EQ(store.add(std::vector{cpu_sample(subject, time)}, config, 0), 0);
    ASSERT_LT(store.usage().bytes, 31'000);
  }
  EXPECT_GT(store.series(workload_subject(29)).rows(), 20);
  EXPECT_EQ(store.series(workload_subject(0)).times.back(), 299);

  std::vector<Sample> flood;
  for (int subject = 100; subject < 1100; ++subject) flood.push_back(cpu_sample(subject, 0));
  EXPECT_GT(store.add(flood, config, 5), 800);
  EXPECT_LT(store.usage().bytes, 31'000);
  store.expire(6);
  EXPECT_EQ(store.usage().bytes, 0);
}

}  // namespace
}  // namespace berth

#include "base/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "tests/base/threads.h"

namespace berth {
namespace {

// Returns once a thread of the pool is taken, which it stays until `release` is ready.
void occupy_a_thread(WorkerPool& pool, const std::shared_future<void>& release) {
  const auto begun = std::make_shared<std::promise<void>>();
  const auto has_begun = begun->get_future();
  ASSERT_TRUE(pool.post([begun, release] {
    begun->set_value();
    release.wait();
  }));
  has_begun.wait();
}

TEST(WorkerPool, StartsNoThreadUntilWorkComes) {
  const ThreadWatch threads;
  WorkerPool pool("test", 4, 10);
  EXPECT_EQ(threads.started(), 0);
  std::promise<void> release;
  occupy_a_thread(pool, release.get_future().share());
  EXPECT_GT(threads.started(), 0);
  release.set_value();
}

TEST(WorkerPool, GrowsToItsLimitThenQueuesThenRefuses) {
  std::atomic<int> done = 0;
  {
    WorkerPool pool("test", 2, 3);
    std::promise<void> release;
    const auto released = release.get_future().share();
    occupy_a_thread(pool, released);
    occupy_a_thread(pool, released);
    const ThreadWatch threads;
    for (int count = 0; count < 5; ++count) EXPECT_EQ(pool.post([&done] { ++done; }), count < 3) << count;
    EXPECT_EQ(threads.started(), 0);
    release.set_value();
  }
  EXPECT_EQ(done, 3);
}

TEST(WorkerPool, AClientThatTakesAllItMayHoldsUpNoOther) {
  std::promise<void> release;
  WorkerPool pool("test", 1, 2, 1);
  occupy_a_thread(pool, release.get_future().share());
  EXPECT_TRUE(pool.post([] {}) && pool.post([] {}));
  EXPECT_FALSE(pool.post([] {}));
  const auto served = std::make_shared<std::promise<void>>();
  EXPECT_TRUE(pool.post([served] { served->set_value(); }, "another"));
  served->get_future().wait();
  release.set_value();
}

TEST(WorkerPool, FinishesAcceptedWorkInOrderWhenDestroyed) {
  std::string done;
  {
    WorkerPool pool("test", 1, 1000);
    // It refuses only once it is being destroyed, so the rest is sure to be waiting then.
    std::promise<void> all_posted;
    ASSERT_TRUE(pool.post([&pool, posted = all_posted.get_future().share()] {
      posted.wait();
      while (pool.post([] {})) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }));
    for (const char letter : {'a', 'b', 'c'}) EXPECT_TRUE(pool.post([&done, letter] { done += letter; }));
    all_posted.set_value();
  }
  EXPECT_EQ(done, "abc");
}

}  // namespace
}  // namespace berth

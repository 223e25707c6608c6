#include "base/ticker.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "tests/base/threads.h"

namespace berth {
namespace {

constexpr std::chrono::hours kNeverDue{24};

TEST(Ticker, ThatStartsLaterHasNoThreadAndNoTickUntilThen) {
  std::atomic<int> ticks = 0;
  std::promise<void> ticked;
  const auto tick = [&] {
    if (++ticks == 1) ticked.set_value();
  };
  {
    const ThreadWatch threads;
    Ticker ticker("test", kNeverDue, tick, Ticker::Start::kLater);
    ticker.wake();
    EXPECT_EQ(threads.started(), 0);
    EXPECT_EQ(ticks, 0);
    ticker.start();
    ticked.get_future().wait();
    const ThreadWatch more_threads;
    ticker.start();
    EXPECT_EQ(more_threads.started(), 0);
  }
  EXPECT_EQ(ticks, 1);
}

TEST(Ticker, StopsWithoutWaitingForItsNextTick) {
  std::atomic<int> ticks = 0;
  for (const auto when : {Ticker::Start::kNow, Ticker::Start::kLater}) {
    const Ticker ticker("test", kNeverDue, [&ticks] { ++ticks; }, when);
  }
  EXPECT_EQ(ticks, 0);
}

TEST(Ticker, LogsAFailureAndTicksAgain) {
  testing::internal::CaptureStderr();
  int ticks = 0;
  std::promise<void> ticked_again;
  {
    const Ticker ticker("test", std::chrono::milliseconds(1), [&] {
      if (++ticks == 1) throw std::runtime_error("no luck");
      if (ticks == 2) ticked_again.set_value();
    });
    ticked_again.get_future().wait();
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("the test job failed: no luck"));
}

}  // namespace
}  // namespace berth

#include "base/log.h"

#include <gmock/gmock.h>

namespace berth {
namespace {

TEST(LogBatch, WritesItsLinesInOrderBeforeWhatWaitsForThem) {
  testing::internal::CaptureStderr();
  std::string written;
  {
    const LogBatch batch;
    log(LogLevel::kError, "first");
    LogBatch::then([&] { written = testing::internal::GetCapturedStderr(); });
    log(LogLevel::kError, "second");
  }
  EXPECT_THAT(written, testing::MatchesRegex("[^ ]+ error first\n[^ ]+ error second\n"));
}

}  // namespace
}  // namespace berth

#pragma once

#include <fmt/core.h>

#include <mutex>

#include "base/clock.h"

namespace berth::transfer {

// Counts a step's work on stderr, in whole lines so that a log stays readable. Safe on any thread.
class Progress {
 public:
  Progress(std::string_view step, std::size_t total) : step_(step), total_(total) {}

  void advance(std::size_t count = 1) {
    constexpr double kSecondsBetweenLines = 2;
    const std::scoped_lock lock(mutex_);
    done_ += count;
    if (done_ < total_ && since_line_.seconds() < kSecondsBetweenLines) return;
    since_line_ = {};
    fmt::print(stderr, "{}: {} of {}\n", step_, done_, total_);
  }

 private:
  std::string_view step_;
  std::size_t total_;
  std::mutex mutex_;
  std::size_t done_ = 0;
  Stopwatch since_line_;
};

}  // namespace berth::transfer

// Runs a task now and then, on a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "service/log.h"

namespace berth {

// What the task throws is logged, and it runs again at the next tick. Destroying the ticker waits for the task.
class Ticker {
 public:
  Ticker(std::string name, std::chrono::milliseconds period, std::function<void()> task)
      : thread_([this, name = std::move(name), period, task = std::move(task)](const std::stop_token& stop) {
          while (wait(stop, period)) {
            try {
              task();
            } catch (const std::exception& error) {
              log(LogLevel::kError, "{} failed: {}", name, error.what());
            }
          }
        }) {}

  // Brings the next tick forward to now. Safe on any thread.
  void wake() {
    const std::scoped_lock lock(mutex_);
    woken_ = true;
    tick_.notify_one();
  }

 private:
  bool wait(const std::stop_token& stop, std::chrono::milliseconds period) {
    std::unique_lock lock(mutex_);
    tick_.wait_for(lock, stop, period, [this] { return std::exchange(woken_, false); });
    return !stop.stop_requested();
  }

  std::mutex mutex_;
  std::condition_variable_any tick_;
  bool woken_ = false;
  std::jthread thread_;
};

}  // namespace berth

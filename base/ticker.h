// Runs a task now and then, on a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace berth {

// What the task throws is logged, and it runs again at the next tick. Destroying the ticker cancels the task, and
// waits. Safe on any thread.
class Ticker {
 public:
  // A feature that can be switched off starts its ticker when it is first switched on, and has no thread until then.
  enum class Start : std::uint8_t { kNow, kLater };

  // `name` is for the log and, cut to 15 bytes, for `top -H`.
  Ticker(std::string name, std::chrono::milliseconds period, std::function<void()> task, Start when = Start::kNow);

  // Does nothing if it has started.
  void start();
  // Brings the next tick forward to now.
  void wake();

 private:
  void tick_forever(const std::stop_token& stop);
  bool wait(const std::stop_token& stop);

  std::string name_;
  std::chrono::milliseconds period_;
  std::function<void()> task_;
  std::mutex mutex_;
  std::condition_variable_any tick_;
  bool woken_ = false;
  std::once_flag started_;
  std::jthread thread_;
};

}  // namespace berth

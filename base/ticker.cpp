#include "base/ticker.h"

#include <utility>

#include "base/cancellation.h"
#include "base/log.h"
#include "base/thread_name.h"

namespace berth {

Ticker::Ticker(std::string name, std::chrono::milliseconds period, std::function<void()> task, Start when)
    : name_(std::move(name)), period_(period), task_(std::move(task)) {
  if (when == Start::kNow) start();
}

void Ticker::start() {
  std::call_once(started_, [this] { thread_ = std::jthread([this](const auto& stop) { tick_forever(stop); }); });
}

void Ticker::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  tick_.notify_one();
}

void Ticker::tick_forever(const std::stop_token& stop) {
  name_this_thread(name_);
  const CancellationScope cancellation(stop);
  while (wait(stop)) {
    try {
      task_();
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) log(LogLevel::kError, "the {} job failed: {}", name_, error.what());
    }
  }
}

bool Ticker::wait(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  tick_.wait_for(lock, stop, period_, [this] { return std::exchange(woken_, false); });
  return !stop.stop_requested();
}

}  // namespace berth

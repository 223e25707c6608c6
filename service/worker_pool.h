// Threads for work that would hold up a connection's I/O thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace berth {

// Safe on any thread. Destroying it finishes the work that it accepted.
class WorkerPool {
 public:
  WorkerPool(unsigned threads, std::size_t queue_limit);

  // False if too much is waiting. `work` must not throw.
  [[nodiscard]] bool post(std::function<void()> work);

 private:
  void work_forever(const std::stop_token& stop);

  std::size_t queue_limit_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace berth

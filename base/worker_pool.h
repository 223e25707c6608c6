// Threads for work that would hold up a connection's I/O thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace berth {

// A thread starts only when work finds none idle, so a pool that is never used costs none.
// Safe on any thread. Destroying it finishes the work that it accepted.
class WorkerPool {
 public:
  WorkerPool(std::string name, unsigned most_threads, std::size_t queue_limit)
      : name_(std::move(name)), most_threads_(most_threads), queue_limit_(queue_limit) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // False if too much is waiting, or the pool is being destroyed. `work` must not throw.
  [[nodiscard]] bool post(std::function<void()> work);

 private:
  void work_forever();

  std::string name_;
  std::size_t most_threads_;
  std::size_t queue_limit_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::function<void()>> queue_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace berth

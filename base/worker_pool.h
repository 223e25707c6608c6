// Threads for work that would hold up a connection's I/O thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace berth {

// A thread starts only when work finds none idle, so a pool that is never used costs none.
// Safe on any thread. Destroying it finishes the work that it accepted.
class WorkerPool {
 public:
  // The first two limits are for each client. With `spare_threads`, others need not wait for one that takes all it may.
  WorkerPool(std::string name, unsigned most_threads, std::size_t queue_limit, unsigned spare_threads = 0)
      : name_(std::move(name)), most_threads_(most_threads), queue_limit_(queue_limit), spare_threads_(spare_threads) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // False if too much is waiting, or the pool is being destroyed. `work` must not throw.
  [[nodiscard]] bool post(std::function<void()> work, const std::string& client = {});

 private:
  struct Client {
    std::deque<std::function<void()>> queue;
    std::size_t running = 0;
    std::uint64_t last_turn = 0;
  };
  using Clients = std::map<std::string, Client>;

  // Of those with work that may run, the one with least running, and then whose turn is longest ago.
  Clients::iterator next_client();
  void work_forever();

  std::string name_;
  std::size_t most_threads_;
  std::size_t queue_limit_;
  std::size_t spare_threads_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  Clients clients_;
  std::size_t waiting_ = 0;
  std::uint64_t turns_ = 0;
  std::size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace berth

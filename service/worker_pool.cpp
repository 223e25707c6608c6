#include "service/worker_pool.h"

namespace berth {

WorkerPool::WorkerPool(unsigned threads, std::size_t queue_limit) : queue_limit_(queue_limit) {
  while (threads_.size() < threads) threads_.emplace_back([this](const std::stop_token& stop) { work_forever(stop); });
}

bool WorkerPool::post(std::function<void()> work) {
  {
    const std::scoped_lock lock(mutex_);
    if (queue_.size() >= queue_limit_) return false;
    queue_.push_back(std::move(work));
  }
  has_work_.notify_one();
  return true;
}

void WorkerPool::work_forever(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!has_work_.wait(lock, stop, [this] { return !queue_.empty(); })) return;
    const auto work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
  }
}

}  // namespace berth

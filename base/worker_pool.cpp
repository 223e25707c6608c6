#include "base/worker_pool.h"

#include "base/thread_name.h"

namespace berth {

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
}

bool WorkerPool::post(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (stopping_ || queue_.size() >= queue_limit_) return false;
  if (queue_.size() >= idle_ && threads_.size() < most_threads_) threads_.emplace_back([this] { work_forever(); });
  queue_.push_back(std::move(work));
  has_work_.notify_one();
  return true;
}

void WorkerPool::work_forever() {
  name_this_thread(name_);
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_;
    has_work_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    --idle_;
    if (queue_.empty()) return;
    const auto work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
  }
}

}  // namespace berth

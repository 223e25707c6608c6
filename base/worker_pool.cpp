#include "base/worker_pool.h"

#include <algorithm>
#include <utility>

#include "base/thread_name.h"

namespace berth {

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
}

bool WorkerPool::post(std::function<void()> work, const std::string& client) {
  const std::scoped_lock lock(mutex_);
  if (stopping_ || waiting_ >= queue_limit_ * (1 + spare_threads_)) return false;
  Client& poster = clients_[client];
  if (poster.queue.size() >= queue_limit_) return false;
  const bool could_run = poster.running + poster.queue.size() < most_threads_;
  if (could_run && waiting_ >= idle_ && threads_.size() < most_threads_ + spare_threads_)
    threads_.emplace_back([this] { work_forever(); });
  poster.queue.push_back(std::move(work));
  ++waiting_;
  has_work_.notify_one();
  return true;
}

WorkerPool::Clients::iterator WorkerPool::next_client() {
  const auto claim = [this](const Clients::value_type& entry) {
    const Client& client = entry.second;
    return std::tuple(client.queue.empty() || client.running >= most_threads_, client.running, client.last_turn);
  };
  const auto next = std::ranges::min_element(clients_, {}, claim);
  return next == clients_.end() || std::get<0>(claim(*next)) ? clients_.end() : next;
}

void WorkerPool::work_forever() {
  name_this_thread(name_);
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    has_work_.wait(lock, [this] { return stopping_ || next_client() != clients_.end(); });
    --idle_;
    // Whatever is left then is for the threads that run its client's other work.
    const auto next = next_client();
    if (next == clients_.end()) return;
    Client& client = next->second;
    auto work = std::move(client.queue.front());
    client.queue.pop_front();
    --waiting_;
    ++client.running;
    client.last_turn = ++turns_;
    lock.unlock();
    std::exchange(work, nullptr)();
    lock.lock();
    if (--client.running == 0 && client.queue.empty()) clients_.erase(next);
    if (waiting_ > 1) has_work_.notify_one();
  }
}

}  // namespace berth

// An I/O thread and its connections. Only the server includes it.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <list>
#include <thread>
#include <utility>  // Boost 1.74's coroutine support needs it first.
#include <vector>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "http/connection.h"

namespace berth::http {

using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

// Apart from `start`, `join` and `executor`, call it on its own thread.
class Worker {
 public:
  explicit Worker(ThreadState state) : state_(std::move(state)) {
    state_.mailbox = std::make_shared<Mailbox>([this] { asio::post(io_, [this] { deliver_replies(); }); });
  }

  Executor executor() { return io_.get_executor(); }

  void start() {
    sweep();
    thread_ = std::thread([this] { io_.run(); });
  }

  void join() {
    if (thread_.joinable()) thread_.join();
  }

  // Lowers `open` when the connection ends.
  void adopt(Socket socket, bool admitted, std::atomic<std::size_t>& open) {
    const auto connection = connections_.emplace(connections_.end(), std::move(socket), state_, admitted);
    // Whatever one connection throws ends that connection alone.
    asio::co_spawn(executor(), connection->serve(), [this, connection, &open](const std::exception_ptr&) {
      --open;
      connections_.erase(connection);
    });
  }

  // Of the connections that could be evicted, the one whose client has kept it waiting longest. Null if there is none.
  Connection* idlest() {
    const auto now = Clock::now();
    Connection* found = nullptr;
    for (Connection& connection : connections_) {
      if (found != nullptr && found->waiting_since() <= connection.waiting_since()) continue;
      if (connection.is_evictable(now)) found = &connection;
    }
    return found;
  }

  void stop() {
    state_.stopping = true;
    give_up_at_ = Clock::now() + std::min(state_.options.request_timeout, kStopGrace);
    cancel_at_ = std::min(Clock::now() + kTimeToFinish, give_up_at_);
    timer_.cancel();
  }

 private:
  static constexpr std::chrono::milliseconds kShortestSweep{5};
  static constexpr std::chrono::milliseconds kLongestSweep{500};
  static constexpr std::chrono::milliseconds kTimeToFinish{1000};
  static constexpr std::chrono::milliseconds kStopGrace{10'000};

  void deliver_replies() {
    state_.mailbox->collect(letters_);
    for (auto& letter : letters_) letter.connection->deliver(std::move(letter.response));
  }

  // Its timer is what keeps the thread running.
  void sweep() {
    const auto now = Clock::now();
    if (state_.stopping && now >= cancel_at_) std::ranges::for_each(connections_, &Connection::cancel_work);
    const auto owes_answer = [now](const Connection& connection) { return connection.owes_answer(now); };
    if (state_.stopping &&
        (connections_.empty() || (now >= give_up_at_ && std::ranges::none_of(connections_, owes_answer)))) {
      state_.mailbox->close();
      for (auto next = connections_.begin(); next != connections_.end();) (next++)->abandon();
      return;
    }
    for (Connection& connection : connections_) connection.sweep(now);
    const auto shortest_timeout = std::min(state_.options.idle_timeout, state_.options.request_timeout);
    timer_.expires_after(state_.stopping ? kShortestSweep
                                         : std::clamp(shortest_timeout / 4, kShortestSweep, kLongestSweep));
    timer_.async_wait([this](ErrorCode) { sweep(); });
  }

  asio::io_context io_{1};
  Timer timer_{io_.get_executor()};
  ThreadState state_;
  std::list<Connection> connections_;
  std::vector<Mailbox::Letter> letters_;
  Clock::time_point cancel_at_;
  Clock::time_point give_up_at_;
  std::thread thread_;
};

}  // namespace berth::http

// One client's connection, from handshake to close. It lives on one I/O thread. Only the server includes it.
#pragma once

#include <poll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>  // Boost 1.74's coroutine support needs it first.

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "http/mailbox.h"
#include "http/outbox.h"
#include "http/request_reader.h"
#include "http/server.h"

namespace berth::http {

namespace asio = boost::asio;

using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;
// The concrete executor spares every operation a type-erased copy.
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Await = asio::use_awaitable_t<Executor>;
template <typename Result = void>
using Task = asio::awaitable<Result, Executor>;

// What the connections of one I/O thread share.
struct ThreadState {
  const ServerOptions& options;
  Application& application;
  Allowance& requests;  // These two are the whole server's.
  Allowance& replies;
  asio::ssl::context* tls = nullptr;
  std::shared_ptr<Mailbox> mailbox;
  bool stopping = false;
};

class Connection {
 public:
  // A connection that is not `admitted` is only told that the server is full.
  Connection(Socket socket, const ThreadState& thread, bool admitted)
      : thread_(thread),
        socket_(std::move(socket)),
        reader_(thread.application, thread.requests),
        outbox_(thread.replies),
        admitted_(admitted) {}

  Task<> serve() {
    if (!configure_socket()) co_return;
    if (thread_.tls != nullptr) {
      enter(Phase::kIdle, admitted_ ? thread_.options.request_timeout : kLinger);
      tls_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, *thread_.tls);
      co_await tls_->async_handshake(asio::ssl::stream_base::server, asio::redirect_error(Await(), error_));
      if (error_) co_return;
      note_tls_peer();
    }
    std::optional<Refusal> refusal;
    if (admitted_) {
      refusal = co_await serve_requests();
    } else {
      refusal = Refusal{503, kFull};
    }
    if (!socket_.is_open()) co_return;
    const Framing framing{.head_only = admitted_ && reader_.framing().head_only};
    const bool client_may_be_sending = refusal.has_value() || reader_.has_unparsed_bytes();
    reader_.forget_all();
    if (refusal) {
      outbox_.add_small(thread_.application.refuse(refusal->status, refusal->detail), framing);
      enter(Phase::kSending, thread_.options.request_timeout);
      co_await flush();
    }
    if (!error_) co_await close(client_may_be_sending);
  }

  // May destroy the connection.
  void deliver(std::optional<Response> response) {
    response_ = std::move(response);
    resume({});
  }

  // Interrupts the operation under way if its time is up. This takes the place of a timer for each operation.
  void sweep(Clock::time_point now) {
    if (phase_ == Phase::kHandling) {
      // Only at the second look, since a client may close its half and still await a quick answer.
      if (std::exchange(has_hung_up_, has_hung_up()) && has_hung_up_) cancel_work();
      return;
    }
    const bool hoards = is_stalled(now) && (reader_.share().is_wanted(now) || outbox_.share().is_wanted(now));
    if (now < deadline_ && !hoards && !(thread_.stopping && phase_ == Phase::kIdle)) return;
    expired_ = true;
    ErrorCode ignored;
    socket_.cancel(ignored);
  }

  void cancel_work() { cancellation_.request_stop(); }

  // Whether a request may yet take effect, or its answer has had no time to leave.
  [[nodiscard]] bool owes_answer(Clock::time_point now) const {
    return phase_ == Phase::kHandling || (phase_ == Phase::kSending && now - entered_at_ < kPatience);
  }

  // When its phase began, or its client last made a stride.
  [[nodiscard]] Clock::time_point waiting_since() const { return waiting_since_; }

  // A request that is being handled keeps its connection, and its client has a fair time to take the answer.
  [[nodiscard]] bool is_evictable(Clock::time_point now) const {
    return admitted_ && socket_.is_open() && phase_ != Phase::kHandling &&
           (phase_ != Phase::kSending || is_stalled(now));
  }

  // Frees the descriptor at once. A client whose request is dropped by this is told so, if that takes no waiting.
  void evict() {
    ErrorCode ignored;
    const bool has_request = phase_ == Phase::kReceiving || (phase_ == Phase::kIdle && socket_.available(ignored) > 0);
    if (has_request && thread_.tls == nullptr && outbox_.empty()) {
      outbox_.add_small(thread_.application.refuse(503, kFull), {});
      socket_.non_blocking(true, ignored);
      socket_.write_some(outbox_.unsent(), ignored);
    }
    socket_.close(ignored);
  }

  // Call only once the mailbox is closed. May destroy the connection.
  void abandon() {
    ErrorCode ignored;
    socket_.close(ignored);
    if (waiter_) resume(asio::error::operation_aborted);
  }

 private:
  enum class Phase : std::uint8_t { kIdle, kReceiving, kHandling, kSending, kClosing };
  using Waiter = asio::async_result<Await, void(ErrorCode)>::handler_type;

  static constexpr std::chrono::milliseconds kLinger{2000};
  // A client that takes longer than this to move a stride is stalled. That matters only while others need its room.
  static constexpr std::chrono::milliseconds kPatience{1000};
  static constexpr std::size_t kStrideBytes = std::size_t{1} << 20;
  static constexpr const char* kFull = "the server has too many connections";

  bool configure_socket() {
    socket_.set_option(asio::ip::tcp::no_delay(true), error_);
    socket_.non_blocking(true, error_);
    auto address = socket_.remote_endpoint(error_).address();
    if (address.is_v6() && address.to_v6().is_v4_mapped()) {
      address = asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
    }
    peer_.address = address.to_string();
    return !error_;
  }

  bool has_hung_up() {
    pollfd events{.fd = socket_.native_handle(), .events = POLLRDHUP, .revents = 0};
    return poll(&events, 1, 0) > 0;
  }

  void note_tls_peer() {
    const SSL* session = tls_->native_handle();
    peer_.tls = true;
    peer_.certified = SSL_get0_peer_certificate(session) != nullptr && SSL_get_verify_result(session) == X509_V_OK;
  }

  void enter(Phase phase, Clock::duration allowed) {
    phase_ = phase;
    entered_at_ = waiting_since_ = Clock::now();
    deadline_ = waiting_since_ + allowed;
    moved_ = 0;
    expired_ = false;
  }

  std::size_t note_progress(std::size_t bytes) {
    moved_ += bytes;
    if (moved_ < kStrideBytes) return bytes;
    moved_ = 0;
    waiting_since_ = Clock::now();
    return bytes;
  }

  [[nodiscard]] bool is_stalled(Clock::time_point now) const { return now - waiting_since_ > kPatience; }

  // One coroutine for all requests: the usual exchange suspends only to read, and to await another thread's reply.
  Task<std::optional<Refusal>> serve_requests() {
    using Step = RequestReader::Step;
    await_next_request();
    while (!error_ && socket_.is_open()) {
      const Step step = reader_.advance();
      if (step == Step::kRefused) co_return reader_.refusal();
      if (step == Step::kNeedsBytes) {
        if (phase_ == Phase::kIdle && reader_.inside_request()) {
          enter(Phase::kReceiving, thread_.options.request_timeout);
        }
        reader_.received(note_progress(co_await read_some(reader_.free_space())));
        if (error_ == asio::error::operation_aborted || (expired_ && phase_ == Phase::kReceiving)) {
          error_ = {};
          if (phase_ == Phase::kIdle) break;
          co_return Refusal{408, "the request did not arrive in time"};
        }
      } else if (step == Step::kNeedsContinue) {
        outbox_.add_continue();
        co_await flush();
      } else {
        Framing framing = reader_.framing();
        if (!dispatch()) co_await await_reply();
        reader_.forget_request();
        framing.keep_alive = framing.keep_alive && !thread_.stopping;
        if (!send_at_once(framing)) {
          enter(Phase::kSending, thread_.options.request_timeout);
          co_await flush();
        }
        if (!framing.keep_alive) break;
        await_next_request();
      }
    }
    co_return std::nullopt;
  }

  void await_next_request() {
    reader_.begin_request(peer_);
    enter(Phase::kIdle, thread_.options.idle_timeout);
  }

  // Whether the handler answered before it returned.
  bool dispatch() {
    phase_ = Phase::kHandling;
    has_hung_up_ = false;
    auto ticket = std::make_shared<Ticket>(thread_.mailbox, *this);
    Ticket::InlineSlot slot(*ticket);
    try {
      Request request = reader_.take_request();
      request.cancellation = cancellation_.get_token();
      thread_.application.handle(std::move(request),
                                 [ticket](Response response) { ticket->answer(std::move(response)); });
    } catch (...) {
      ticket->answer(std::nullopt);
    }
    ticket.reset();
    response_ = std::move(slot.response);
    return slot.filled;
  }

  Task<> await_reply() {
    Await token;
    return asio::async_initiate<Await, void(ErrorCode)>([this](Waiter waiter) { waiter_.emplace(std::move(waiter)); },
                                                        token);
  }

  // An error unwinds the coroutine, as an exception.
  void resume(ErrorCode error) {
    Waiter waiter = std::move(*waiter_);
    waiter_.reset();
    waiter(error);
  }

  // Whether the whole response left without waiting. The rest is for `flush`.
  bool send_at_once(Framing framing) {
    if (!response_ || response_->status < 200 || response_->status > 599) {
      response_ = thread_.application.refuse(500, "the server failed to answer this request");
    }
    if (!outbox_.add(*response_, framing)) {
      const std::string outcome = framing.only_reads ? "try again shortly" : "the request may have taken effect";
      outbox_.add_small(thread_.application.refuse(503, "too many large replies wait to be read; " + outcome), framing);
    }
    response_.reset();
    if (tls_) return false;
    ErrorCode left_to_flush;
    outbox_.sent(socket_.write_some(outbox_.unsent(), left_to_flush));
    return outbox_.empty();
  }

  Task<std::size_t> read_some(asio::mutable_buffer space) {
    if (tls_) return tls_->async_read_some(space, asio::redirect_error(Await(), error_));
    return socket_.async_read_some(space, asio::redirect_error(Await(), error_));
  }

  Task<std::size_t> write_some(Outbox::Buffers bytes) {
    if (tls_) return tls_->async_write_some(bytes, asio::redirect_error(Await(), error_));
    return socket_.async_write_some(bytes, asio::redirect_error(Await(), error_));
  }

  Task<> flush() {
    while (!outbox_.empty() && !error_) {
      outbox_.sent(note_progress(co_await write_some(outbox_.unsent())));
      if (expired_ && !outbox_.empty()) error_ = asio::error::timed_out;
    }
    outbox_.clear();
  }

  // Closing with bytes unread sends a reset, which can destroy the answer before the client reads it. So a client that
  // may still be sending is read until it hangs up or pauses (RFC 9112, 9.6).
  Task<> close(bool client_may_be_sending) {
    const Clock::duration pause = std::min(kLinger, thread_.options.request_timeout);
    enter(Phase::kClosing, pause);
    if (tls_) {
      SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);  // Do not wait for the client's close_notify.
      co_await tls_->async_shutdown(asio::redirect_error(Await(), error_));
      tls_.reset();
    }
    socket_.shutdown(Socket::shutdown_send, error_);
    if (!client_may_be_sending && socket_.available(error_) == 0) co_return;
    static thread_local std::array<char, 65536> discarded;  // Shared, since nothing reads it.
    for (const auto end = Clock::now() + thread_.options.request_timeout; !error_ && Clock::now() < end;) {
      deadline_ = Clock::now() + pause;
      co_await read_some(asio::buffer(discarded));
    }
  }

  const ThreadState& thread_;
  Socket socket_;
  std::unique_ptr<asio::ssl::stream<Socket&>> tls_;
  Peer peer_;
  RequestReader reader_;
  std::optional<Waiter> waiter_;
  std::optional<Response> response_;
  Outbox outbox_;
  ErrorCode error_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point deadline_ = Clock::time_point::max();
  Clock::time_point waiting_since_ = Clock::now();
  std::size_t moved_ = 0;  // Bytes since then.
  Clock::time_point entered_at_;
  std::stop_source cancellation_;
  bool has_hung_up_ = false;
  bool expired_ = false;
  bool admitted_;
};

}  // namespace berth::http

// One client's connection, from handshake to close. It lives on one I/O thread. Only the server includes it.
#pragma once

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

#include "api/http/mailbox.h"
#include "api/http/request_reader.h"
#include "api/http/server.h"
#include "api/http/wire.h"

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
  asio::ssl::context* tls = nullptr;
  std::shared_ptr<Mailbox> mailbox;
  bool stopping = false;
};

class Connection {
 public:
  Connection(Socket socket, const ThreadState& thread)
      : thread_(thread), socket_(std::move(socket)), reader_(thread.application) {}

  // A connection that is not `admitted` is only told that the server is full.
  Task<> serve(bool admitted) {
    if (!configure_socket()) co_return;
    if (thread_.tls != nullptr) {
      enter(Phase::kIdle, admitted ? thread_.options.request_timeout : kLinger);
      tls_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, *thread_.tls);
      co_await tls_->async_handshake(asio::ssl::stream_base::server, asio::redirect_error(Await(), error_));
      if (error_) co_return;
      note_tls_peer();
    }
    std::optional<Refusal> refusal;
    if (admitted) {
      refusal = co_await serve_requests();
    } else {
      refusal = Refusal{503, "the server has too many connections"};
    }
    if (refusal) {
      Response response = thread_.application.refuse(refusal->status, refusal->detail);
      if (!admitted && !find_header(response.headers, "retry-after")) response.headers.emplace_back("retry-after", "1");
      append_response(output_, response, {.head_only = admitted && reader_.framing().head_only});
      enter(Phase::kSending, thread_.options.request_timeout);
      co_await flush();
    }
    if (!error_) co_await close(refusal.has_value() || reader_.has_unparsed_bytes());
  }

  // May destroy the connection.
  void deliver(std::optional<Response> response) {
    response_ = std::move(response);
    resume({});
  }

  // Interrupts the operation under way if its time is up. This takes the place of a timer for each operation.
  void sweep(Clock::time_point now) {
    if (phase_ == Phase::kHandling || (now < deadline_ && !(thread_.stopping && phase_ == Phase::kIdle))) return;
    expired_ = true;
    ErrorCode ignored;
    socket_.cancel(ignored);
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
  using Buffers = std::array<asio::const_buffer, 2>;

  static constexpr std::chrono::milliseconds kLinger{2000};
  static constexpr std::size_t kKeptOutputBytes = std::size_t{16} * 1024;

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

  void note_tls_peer() {
    const SSL* session = tls_->native_handle();
    peer_.tls = true;
    peer_.certified = SSL_get0_peer_certificate(session) != nullptr && SSL_get_verify_result(session) == X509_V_OK;
  }

  void enter(Phase phase, Clock::duration allowed) {
    phase_ = phase;
    deadline_ = Clock::now() + allowed;
    expired_ = false;
  }

  // One coroutine for all requests: the usual exchange suspends only to read, and to await another thread's reply.
  Task<std::optional<Refusal>> serve_requests() {
    using Step = RequestReader::Step;
    await_next_request();
    while (!error_) {
      const Step step = reader_.advance();
      if (step == Step::kRefused) co_return reader_.refusal();
      if (step == Step::kNeedsBytes) {
        if (phase_ == Phase::kIdle && reader_.inside_request()) {
          enter(Phase::kReceiving, thread_.options.request_timeout);
        }
        reader_.received(co_await read_some(reader_.free_space()));
        if (error_ == asio::error::operation_aborted || (expired_ && phase_ == Phase::kReceiving)) {
          error_ = {};
          if (phase_ == Phase::kIdle) break;
          co_return Refusal{408, "the request did not arrive in time"};
        }
      } else if (step == Step::kNeedsContinue) {
        output_ = "HTTP/1.1 100 Continue\r\n\r\n";
        co_await flush();
      } else {
        Framing framing = reader_.framing();
        if (!dispatch()) co_await await_reply();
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
    if (output_.capacity() > kKeptOutputBytes) output_.shrink_to_fit();
    enter(Phase::kIdle, thread_.options.idle_timeout);
  }

  // Whether the handler answered before it returned.
  bool dispatch() {
    phase_ = Phase::kHandling;
    auto ticket = std::make_shared<Ticket>(thread_.mailbox, *this);
    Ticket::InlineSlot slot(*ticket);
    try {
      thread_.application.handle(reader_.take_request(),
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
    const bool is_large = response_->body.size() > kKeptOutputBytes && sends_body(*response_, framing);
    framing.head_only = framing.head_only || is_large;
    append_response(output_, *response_, framing);
    if (is_large) large_body_ = std::move(response_->body);
    response_.reset();
    if (tls_) return false;
    ErrorCode left_to_flush;
    sent_ = socket_.write_some(unsent(), left_to_flush);
    if (asio::buffer_size(unsent()) > 0) return false;
    clear_output();
    return true;
  }

  [[nodiscard]] Buffers unsent() const {
    return {asio::buffer(output_) + sent_, asio::buffer(large_body_) + (sent_ - std::min(sent_, output_.size()))};
  }

  void clear_output() {
    output_.clear();
    std::string().swap(large_body_);
    sent_ = 0;
  }

  Task<std::size_t> read_some(asio::mutable_buffer space) {
    if (tls_) return tls_->async_read_some(space, asio::redirect_error(Await(), error_));
    return socket_.async_read_some(space, asio::redirect_error(Await(), error_));
  }

  Task<std::size_t> write_some(Buffers bytes) {
    if (tls_) return tls_->async_write_some(bytes, asio::redirect_error(Await(), error_));
    return socket_.async_write_some(bytes, asio::redirect_error(Await(), error_));
  }

  Task<> flush() {
    while (asio::buffer_size(unsent()) > 0 && !error_) {
      sent_ += co_await write_some(unsent());
      if (expired_ && asio::buffer_size(unsent()) > 0) error_ = asio::error::timed_out;
    }
    clear_output();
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
    std::array<char, 16384> discarded{};
    for (const auto end = Clock::now() + thread_.options.request_timeout; !error_ && Clock::now() < end;) {
      enter(Phase::kClosing, pause);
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
  std::string output_;
  std::string large_body_;  // It follows `output_`, and is not copied there.
  std::size_t sent_ = 0;    // Of the two.
  ErrorCode error_;
  Phase phase_ = Phase::kIdle;
  Clock::time_point deadline_ = Clock::time_point::max();
  bool expired_ = false;
};

}  // namespace berth::http

#include "api/http/server.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <list>
#include <mutex>
#include <thread>
#include <utility>  // Boost 1.74's coroutine support needs it first.
#include <vector>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "api/http/connection.h"
#include "api/http/tls.h"
#include "core/error.h"

namespace berth::http {
namespace {

using std::chrono::milliseconds;
using Endpoint = asio::ip::tcp::endpoint;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

constexpr milliseconds kShortestSweep{5};
constexpr milliseconds kLongestSweep{500};
constexpr milliseconds kStopGrace{10'000};
constexpr milliseconds kAcceptPause{50};
constexpr int kBacklog = 65535;  // The kernel lowers it to its own limit.
// Connections that are being told 503 hold descriptors too; beyond this many, they are just closed.
constexpr std::size_t kMaxTurnedAway = 256;

std::vector<Endpoint> resolve(std::string host, std::uint16_t port, ErrorCode& error) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (const auto address = asio::ip::make_address(host, error); !error) return {Endpoint(address, port)};
  asio::io_context io;
  asio::ip::basic_resolver<asio::ip::tcp, Executor> resolver(io.get_executor());
  std::vector<Endpoint> endpoints;
  for (const auto& entry : resolver.resolve(host, std::to_string(port), asio::ip::resolver_base::passive, error)) {
    endpoints.push_back(entry.endpoint());
  }
  return endpoints;
}

std::unique_ptr<asio::ssl::context> make_server_tls(const ServerOptions& options) {
  if (options.tls_certificate.empty()) {
    if (!options.tls_key.empty() || !options.tls_client_ca.empty()) {
      invalid("a TLS key or client CA needs a TLS certificate too");
    }
    return nullptr;
  }
  TlsContext context = make_tls_context(TLS_server_method());
  load_identity(context.get(), options.tls_certificate, options.tls_key);
  if (!options.tls_client_ca.empty()) {
    load_authorities(context.get(), options.tls_client_ca);
    SSL_CTX_set_client_CA_list(context.get(), SSL_load_client_CA_file(options.tls_client_ca.c_str()));
    // A certificate that fails the check leaves the peer uncertified; it may still have a token.
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
    // A resumed session would skip that check.
    SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context.get(), 0);
  }
  return std::make_unique<asio::ssl::context>(context.release());
}

// An I/O thread and its connections. Apart from `start`, `join` and `executor`, call it on that thread.
class Worker {
 public:
  Worker(const ServerOptions& options, Application& application, asio::ssl::context* tls)
      : state_{.options = options, .application = application, .tls = tls} {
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
    const auto connection = connections_.emplace(connections_.end(), std::move(socket), state_);
    // Whatever one connection throws ends that connection alone.
    asio::co_spawn(executor(), connection->serve(admitted), [this, connection, &open](const std::exception_ptr&) {
      --open;
      connections_.erase(connection);
    });
  }

  void stop() {
    state_.stopping = true;
    give_up_at_ = Clock::now() + std::min(state_.options.request_timeout, kStopGrace);
    timer_.cancel();
  }

 private:
  void deliver_replies() {
    state_.mailbox->collect(letters_);
    for (auto& letter : letters_) letter.connection->deliver(std::move(letter.response));
  }

  // Its timer is what keeps the thread running.
  void sweep() {
    const auto now = Clock::now();
    if (state_.stopping && (connections_.empty() || now >= give_up_at_)) {
      state_.mailbox->close();
      for (auto next = connections_.begin(); next != connections_.end();) (next++)->abandon();
      return;
    }
    for (Connection& connection : connections_) connection.sweep(now);
    const milliseconds shortest_timeout = std::min(state_.options.idle_timeout, state_.options.request_timeout);
    timer_.expires_after(state_.stopping ? kShortestSweep
                                         : std::clamp(shortest_timeout / 4, kShortestSweep, kLongestSweep));
    timer_.async_wait([this](ErrorCode) { sweep(); });
  }

  asio::io_context io_{1};
  Timer timer_{io_.get_executor()};
  ThreadState state_;
  std::list<Connection> connections_;
  std::vector<Mailbox::Letter> letters_;
  Clock::time_point give_up_at_;
  std::thread thread_;
};

}  // namespace

class Server::Impl {
 public:
  Impl(ServerOptions options, Application& application)
      : options_(std::move(options)),
        tls_(make_server_tls(options_)),
        workers_(make_workers(application)),
        acceptor_(workers_[0]->executor()),
        pause_(workers_[0]->executor()) {
    listen();
  }

  ~Impl() { stop(); }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  void start() {
    accept();
    for (const auto& worker : workers_) worker->start();
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

  void stop() {
    std::call_once(stopped_, [this] {
      // Told from the accepting thread, no worker is handed a connection after it has stopped.
      asio::post(acceptor_.get_executor(), [this] {
        ErrorCode ignored;
        acceptor_.close(ignored);
        pause_.cancel();
        for (const auto& worker : workers_) asio::post(worker->executor(), [&worker] { worker->stop(); });
      });
      for (const auto& worker : workers_) worker->join();
    });
  }

 private:
  std::vector<std::unique_ptr<Worker>> make_workers(Application& application) {
    std::vector<std::unique_ptr<Worker>> workers(std::max(options_.threads, 1U));
    for (auto& worker : workers) worker = std::make_unique<Worker>(options_, application, tls_.get());
    return workers;
  }

  void listen() {
    ErrorCode error;
    const auto endpoints = resolve(options_.host, options_.port, error);
    if (endpoints.empty()) invalid("cannot listen on {}: {}", quote(options_.host), error.message());
    // A name such as localhost may have both kinds of address, and IPv4 is the one that every client tries.
    const Endpoint endpoint = *std::ranges::min_element(endpoints, {}, [](auto& one) { return one.address().is_v6(); });
    acceptor_.open(endpoint.protocol(), error);
    if (!error) acceptor_.set_option(asio::socket_base::reuse_address(true), error);
    if (!error) acceptor_.bind(endpoint, error);
    if (!error) acceptor_.listen(kBacklog, error);
    if (error) {
      fail(Fault::kUnavailable, "cannot listen on {} port {}: {}{}", options_.host, options_.port, error.message(),
           error == asio::error::address_in_use ? "; stop the program that has it, or choose another port" : "");
    }
    port_ = acceptor_.local_endpoint().port();
  }

  void accept() {
    if (!acceptor_.is_open()) return;
    Worker& worker = *workers_[accepted_++ % workers_.size()];
    acceptor_.async_accept(worker.executor(), [this, &worker](ErrorCode error, Socket socket) {
      if (!acceptor_.is_open()) return;
      if (error) {
        // Most likely out of descriptors. Clients wait in the backlog until some are free.
        pause_.expires_after(kAcceptPause);
        pause_.async_wait([this](ErrorCode) { accept(); });
        return;
      }
      hand_over(std::move(socket), worker);
      accept();
    });
  }

  void hand_over(Socket socket, Worker& worker) {
    const bool admitted = admitted_ < options_.max_connections;
    if (!admitted && turned_away_ >= kMaxTurnedAway) return;
    std::atomic<std::size_t>& open = admitted ? admitted_ : turned_away_;
    ++open;
    asio::post(worker.executor(), [&worker, &open, admitted, socket = std::move(socket)]() mutable {
      worker.adopt(std::move(socket), admitted, open);
    });
  }

  ServerOptions options_;
  std::unique_ptr<asio::ssl::context> tls_;
  std::atomic<std::size_t> admitted_ = 0;
  std::atomic<std::size_t> turned_away_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_;
  Timer pause_;
  std::size_t accepted_ = 0;
  std::uint16_t port_ = 0;
  std::once_flag stopped_;
};

Server::Server(const ServerOptions& options, Application& application)
    : impl_(std::make_unique<Impl>(options, application)) {
  impl_->start();
}

Server::~Server() = default;

std::uint16_t Server::port() const { return impl_->port(); }

void Server::stop() { impl_->stop(); }

bool is_loopback(const std::string& host) {
  ErrorCode error;
  const auto endpoints = resolve(host, 0, error);
  return !endpoints.empty() && std::ranges::all_of(endpoints, [](auto& one) { return one.address().is_loopback(); });
}

}  // namespace berth::http

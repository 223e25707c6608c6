#include "http/server.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "http/tls.h"
#include "http/worker.h"

namespace berth::http {
namespace {

using Endpoint = asio::ip::tcp::endpoint;

constexpr std::chrono::milliseconds kAcceptPause{50};
constexpr int kBacklog = 65535;  // The kernel lowers it to its own limit.
constexpr std::size_t kKeptDescriptors = 512;
constexpr std::size_t kDescriptorsOfThread = 3;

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

// How many connections may be open.
struct Capacity {
  std::size_t admitted = 0;
  std::size_t turned_away = 0;  // Those that are being told 503 hold descriptors too; beyond these, they are closed.
};

// The database, Keystone and reloads need descriptors too, so clients must not be able to take the last.
Capacity find_capacity(const ServerOptions& options) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const std::size_t wanted = options.max_connections + kKeptDescriptors + (kDescriptorsOfThread * options.threads);
  const rlimit raised{.rlim_cur = std::min<rlim_t>(wanted, files.rlim_max), .rlim_max = files.rlim_max};
  if (files.rlim_cur < raised.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
  const std::size_t kept = std::min<std::size_t>(wanted - options.max_connections, files.rlim_cur / 2);
  const std::size_t admitted = std::min<std::size_t>(options.max_connections, files.rlim_cur - kept);
  if (admitted < options.max_connections) {
    log(LogLevel::kWarning, "max_connections is lowered to {}, since only {} files may be open; raise ulimit -n to {}",
        admitted, files.rlim_cur, wanted);
  }
  return {admitted, kept / 4};
}

}  // namespace

class Server::Impl {
 public:
  Impl(ServerOptions options, Application& application)
      : options_(std::move(options)),
        capacity_(find_capacity(options_)),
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
        newcomer_.reset();
        pause_.cancel();
        for (const auto& worker : workers_) asio::post(worker->executor(), [&worker] { worker->stop(); });
      });
      for (const auto& worker : workers_) worker->join();
    });
  }

 private:
  std::vector<std::unique_ptr<Worker>> make_workers(Application& application) {
    std::vector<std::unique_ptr<Worker>> workers(std::max(options_.threads, 1U));
    for (auto& worker : workers) {
      worker = std::make_unique<Worker>(ThreadState{options_, application, requests_, replies_, tls_.get()});
    }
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
    host_ = workers_[accepted_++ % workers_.size()].get();
    acceptor_.async_accept(host_->executor(), [this](ErrorCode error, Socket socket) {
      if (!acceptor_.is_open()) return;
      if (!error) newcomer_.emplace(std::move(socket));
      if (error == asio::error::no_descriptors || (newcomer_ && admitted_ >= capacity_.admitted)) {
        make_room(0, nullptr, Clock::time_point::max());
      } else {
        go_on(newcomer_.has_value());
      }
    });
  }

  // Evicts the connection that has waited longest for its client, so that idle and slow ones cannot fill the server.
  // Each thread looks through its own in turn; `holder` has the idlest so far. Nothing is accepted meanwhile.
  void make_room(std::size_t next, Worker* holder, Clock::time_point since) {
    if (next < workers_.size()) {
      asio::post(workers_[next]->executor(), [this, next, holder, since] {
        const Connection* idlest = workers_[next]->idlest();
        const bool is_idler = idlest != nullptr && idlest->waiting_since() < since;
        make_room(next + 1, is_idler ? workers_[next].get() : holder, is_idler ? idlest->waiting_since() : since);
      });
      return;
    }
    asio::post(holder != nullptr ? holder->executor() : acceptor_.get_executor(), [this, holder] {
      Connection* idlest = holder != nullptr ? holder->idlest() : nullptr;
      if (idlest != nullptr) idlest->evict();
      asio::post(acceptor_.get_executor(), [this, evicted = idlest != nullptr] { go_on(evicted); });
    });
  }

  void go_on(bool has_room) {
    if (!acceptor_.is_open()) return;
    if (newcomer_) {
      hand_over(has_room || admitted_ < capacity_.admitted);
    } else if (!has_room) {
      // Clients wait in the backlog until descriptors are free.
      pause_.expires_after(kAcceptPause);
      pause_.async_wait([this](ErrorCode) { accept(); });
      return;
    }
    accept();
  }

  void hand_over(bool admitted) {
    Socket socket = std::move(*newcomer_);
    newcomer_.reset();
    if (!admitted && turned_away_ >= capacity_.turned_away) return;
    std::atomic<std::size_t>& open = admitted ? admitted_ : turned_away_;
    ++open;
    asio::post(host_->executor(), [worker = host_, &open, admitted, socket = std::move(socket)]() mutable {
      worker->adopt(std::move(socket), admitted, open);
    });
  }

  ServerOptions options_;
  Capacity capacity_;
  Allowance requests_;
  Allowance replies_;
  std::unique_ptr<asio::ssl::context> tls_;
  std::atomic<std::size_t> admitted_ = 0;
  std::atomic<std::size_t> turned_away_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_;
  Timer pause_;
  std::optional<Socket> newcomer_;  // Accepted, and not yet handed to `host_`.
  Worker* host_ = nullptr;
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

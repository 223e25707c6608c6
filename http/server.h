// The HTTP/1.1 server: connections, TLS, limits and time-outs. It knows nothing of routes.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "http/message.h"

namespace berth::http {

// What the server asks of the program. Called from every I/O thread at once; none of these may block.
class Application {
 public:
  virtual ~Application() = default;

  // The largest body that this request may have. `head` has no body yet.
  [[nodiscard]] virtual std::size_t body_limit(const Request& head) const = 0;
  virtual void handle(Request request, Reply reply) = 0;
  // The answer to a request that the server itself turns down.
  virtual Response refuse(int status, const std::string& detail) = 0;
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  // 0 picks a free one.
  unsigned threads = 1;
  std::size_t max_connections = 10'000;
  std::chrono::milliseconds idle_timeout{75'000};     // Between requests.
  std::chrono::milliseconds request_timeout{30'000};  // To receive a request, or to send a response.
  // PEM files. TLS is on when there is a certificate; a client CA makes `Peer::certified` possible.
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_ca;
};

class Server {
 public:
  // Listens and serves on threads of its own, or throws Error. `application` must outlive the server.
  Server(const ServerOptions& options, Application& application);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] std::uint16_t port() const;

  // Stops accepting, closes idle connections, and returns once the requests under way are answered. Those that take
  // over a second more are cancelled.
  void stop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Whether every address that `host` stands for is a loopback address.
bool is_loopback(const std::string& host);

}  // namespace berth::http

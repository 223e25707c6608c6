// The bytes between a client and its server, with or without TLS. Only the client includes it.
#pragma once

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <stdexcept>
#include <stop_token>
#include <utility>

#include "http/client_url.h"
#include "http/tls.h"

namespace berth::http {

// The exchange failed; `what()` says how.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The peer closed or reset the connection, or never took it.
struct Disconnected : Failure {
  using Failure::Failure;
  explicit Disconnected(int error) : Failure(std::generic_category().message(error)) {}
};

// A connection whose calls block until `deadline` at most. OpenSSL works on memory, since its own writes to a socket
// would raise SIGPIPE.
class Channel {
 public:
  using Clock = std::chrono::steady_clock;

  Channel(const Clock::time_point& deadline, std::stop_token stop) : deadline_(deadline), stop_(std::move(stop)) {}
  ~Channel() { close(); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void open(const Url& url, SSL_CTX* tls) {
    close();
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(url.host.c_str(), url.port.c_str(), &hints, &found); error != 0) {
      throw Failure(gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
    int error = connect_to(*found);
    while (error != 0 && found->ai_next != nullptr) {
      found = found->ai_next;
      error = connect_to(*found);
    }
    if (error != 0) throw Disconnected(error);
    if (tls != nullptr) shake_hands(url.host, tls);
  }

  void close() {
    session_.reset();
    if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  }

  // Between exchanges, anything to read means that the server has hung up.
  [[nodiscard]] bool is_reusable() const {
    pollfd watch{.fd = socket_, .events = POLLIN};
    return socket_ >= 0 && poll(&watch, 1, 0) == 0;
  }

  void write(std::string_view bytes) {
    if (!session_) {
      send_all(bytes);
      return;
    }
    while (!bytes.empty()) {
      const int size = static_cast<int>(std::min<std::size_t>(bytes.size(), kBlockBytes));
      const std::size_t written = run_tls([&] { return SSL_write(session_.get(), bytes.data(), size); });
      if (written == 0) throw Disconnected("the server closed the connection");
      bytes.remove_prefix(written);
      send_tls_output();
    }
  }

  // Valid until the next call. Empty at the end of the stream.
  std::string_view read() {
    if (!session_) return receive();
    const std::size_t size = run_tls([&] { return SSL_read(session_.get(), plain_.data(), kBlockBytes); });
    return {plain_.data(), size};
  }

 private:
  static constexpr int kBlockBytes = 64 * 1024;

  // Returns errno, or 0.
  int connect_to(const addrinfo& address) {
    close();
    socket_ = socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket_ < 0) return errno;
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(socket_, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
    // An address that stays silent must leave time for the next.
    const auto now = Clock::now();
    if (!wait_until(POLLOUT, address.ai_next != nullptr ? now + (deadline_ - now) / 2 : deadline_)) return ETIMEDOUT;
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error, &size);
    return error;
  }

  void shake_hands(const std::string& host, SSL_CTX* tls) {
    session_.reset(SSL_new(tls));
    SSL* session = session_.get();
    if (session == nullptr) throw Failure(take_tls_error());
    SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1;
    if (!is_address &&
        (SSL_set1_host(session, host.c_str()) != 1 || SSL_set_tlsext_host_name(session, host.c_str()) != 1)) {
      throw Failure(take_tls_error());
    }
    if (run_tls([&] { return SSL_connect(session); }) == 0) throw Disconnected("closed during the TLS handshake");
  }

  // Repeats an OpenSSL call until it has the bytes that it needs. Returns its result, or 0 after close_notify.
  template <typename Call>
  std::size_t run_tls(const Call& call) {
    while (true) {
      ERR_clear_error();
      const int result = call();
      if (result > 0) return result;
      const int error = SSL_get_error(session_.get(), result);
      if (error == SSL_ERROR_ZERO_RETURN) return 0;
      if (error != SSL_ERROR_WANT_READ) throw Failure(describe_tls_failure());
      send_tls_output();
      const std::string_view bytes = receive();
      if (bytes.empty()) throw Disconnected("the server closed the connection");
      BIO_write(SSL_get_rbio(session_.get()), bytes.data(), static_cast<int>(bytes.size()));
    }
  }

  [[nodiscard]] std::string describe_tls_failure() const {
    const std::string reason = "TLS: " + take_tls_error();
    const auto verdict = SSL_get_verify_result(session_.get());
    return verdict == X509_V_OK ? reason : fmt::format("{} ({})", reason, X509_verify_cert_error_string(verdict));
  }

  void send_tls_output() {
    BIO* output = SSL_get_wbio(session_.get());
    std::string bytes(BIO_ctrl_pending(output), '\0');
    BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
    send_all(bytes);
  }

  void send_all(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent >= 0) {
        bytes.remove_prefix(sent);
      } else if (errno == EAGAIN || errno == EINTR) {
        wait_for(POLLOUT);
      } else {
        throw Disconnected(errno);
      }
    }
  }

  std::string_view receive() {
    while (true) {
      wait_for(POLLIN);
      const auto size = recv(socket_, received_.data(), received_.size(), 0);
      if (size >= 0) return {received_.data(), static_cast<std::size_t>(size)};
      if (errno != EAGAIN && errno != EINTR) throw Disconnected(errno);
    }
  }

  void wait_for(short event) const {
    if (!wait_until(event, deadline_)) throw Failure("timed out");
  }

  [[nodiscard]] bool wait_until(short event, Clock::time_point end) const {
    const std::chrono::milliseconds longest_poll{stop_.stop_possible() ? 100 : 60'000};
    for (auto now = Clock::now(); now < end; now = Clock::now()) {
      if (stop_.stop_requested()) throw Failure("stopped");
      const auto left = std::min(std::chrono::ceil<std::chrono::milliseconds>(end - now), longest_poll);
      pollfd watch{.fd = socket_, .events = event};
      if (poll(&watch, 1, static_cast<int>(left.count())) > 0) return true;
    }
    return false;
  }

  const Clock::time_point& deadline_;
  std::stop_token stop_;
  int socket_ = -1;
  std::unique_ptr<SSL, decltype(&SSL_free)> session_{nullptr, SSL_free};
  std::array<char, kBlockBytes> received_{};
  std::array<char, kBlockBytes> plain_{};
};

}  // namespace berth::http

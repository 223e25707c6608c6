// Plain sockets on 127.0.0.1, for tests that must control every byte.
#pragma once

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace berth::http {

class LoopbackSocket {
 public:
  explicit LoopbackSocket(int descriptor = socket(AF_INET, SOCK_STREAM, 0)) : descriptor_(descriptor) {
    const timeval patience{.tv_sec = 20};
    const int on = 1;
    setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  ~LoopbackSocket() { close(descriptor_); }
  LoopbackSocket(const LoopbackSocket&) = delete;
  LoopbackSocket& operator=(const LoopbackSocket&) = delete;

  void connect_to(std::uint16_t port) const {
    const sockaddr_in address = address_of(port);
    EXPECT_EQ(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  // Takes a free port, which refuses connections until `start_listening`.
  [[nodiscard]] std::uint16_t bind_any_port() const {
    sockaddr_in address = address_of(0);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(descriptor_, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
  }

  void start_listening() const { EXPECT_EQ(listen(descriptor_, 8), 0); }
  [[nodiscard]] LoopbackSocket accept_one() const { return LoopbackSocket(accept(descriptor_, nullptr, nullptr)); }

  void write(std::string_view bytes) const {
    EXPECT_EQ(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }

  // With no `end`, reads until the peer closes. A reset or a time-out fails the test.
  [[nodiscard]] std::string read(std::string_view end = {}) const {
    std::string text;
    for (char byte = 0; end.empty() || !text.ends_with(end); text += byte) {
      const auto size = recv(descriptor_, &byte, 1, 0);
      EXPECT_GE(size, 0) << "after " << text;
      if (size <= 0) break;
    }
    return text;
  }

 private:
  static sockaddr_in address_of(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  }

  int descriptor_;
};

inline std::string loopback_url(std::uint16_t port, std::string_view scheme = "http") {
  return fmt::format("{}://127.0.0.1:{}", scheme, port);
}

// The message of the Error that `action` throws.
template <typename Action>
std::string transport_error(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace berth::http

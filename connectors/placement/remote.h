// A service that a command talks to: a Placement, or a running berth.
#pragma once

#include "base/json_writer.h"
#include "http/client.h"

namespace berth::transfer {

struct RemoteOptions {
  std::string url;
  std::string token;  // Empty: from the OS_* variables, or else noauth2's `admin`.
  http::ClientOptions client{.timeout = std::chrono::minutes(2)};
};

// For one thread at a time; a copy has a connection of its own.
class Remote {
 public:
  // Logs in to Keystone if the environment asks for that.
  explicit Remote(RemoteOptions options);
  Remote(const Remote& other);

  // Agrees on the newest microversion that both sides know. Throws Error if this is no usable Placement.
  void negotiate();
  // The x of microversion 1.x.
  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] const std::string& url() const { return options_.url; }

  // These throw Error unless the answer is a success; its fault is kNotFound for a 404.
  Json get(const std::string& path) { return send("GET", path); }
  Json send(const std::string& method, const std::string& path, const std::string& body = {}, int newest = kNewest);

 private:
  static constexpr int kNewest = 39;

  RemoteOptions options_;
  http::Client client_;
  bool logged_in_ = false;
  int version_ = 0;
};

}  // namespace berth::transfer

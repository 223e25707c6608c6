// A blocking HTTP/1.1 client, over libcurl, that keeps one connection alive.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "http/message.h"

namespace berth::http {

struct ClientOptions {
  std::chrono::milliseconds timeout{30'000};  // For a whole exchange.
  std::string ca_file;                        // Empty: the system's authorities.
  bool insecure = false;                      // Skips the check of the server's certificate.
  std::string certificate;                    // With `key`, a client certificate in PEM files.
  std::string key;
  std::string ca_pem;  // These three hold what the files above would.
  std::string certificate_pem;
  std::string key_pem;
  std::stop_token stop;  // A stop fails the exchange under way, from any thread.
};

// For one thread at a time.
class Client {
 public:
  // `url` is http[s]://host[:port][/prefix]; the prefix goes before every target. Throws Error if it is not.
  explicit Client(const std::string& url, const ClientOptions& options = {});
  ~Client();
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;

  // Returns any status; a refusal's body has the request's token hidden. Throws Error (unavailable) if no response
  // comes.
  Response send(const Request& request);
  // Like `send`, but the body of a 200 goes to `take` piece by piece, as it arrives. What `take` throws is passed on.
  Response stream(const Request& request, const std::function<void(std::string_view)>& take);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace berth::http

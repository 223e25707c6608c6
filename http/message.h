// HTTP messages as plain values, so that only the server compiles Beast.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth::http {

// In the order sent. Names are in lower case.
using Headers = std::vector<std::pair<std::string, std::string>>;

inline std::optional<std::string_view> find_header(const Headers& headers, std::string_view lower_case_name) {
  for (const auto& [name, value] : headers) {
    if (name == lower_case_name) return value;
  }
  return std::nullopt;
}

struct Peer {
  std::string address;
  bool tls = false;
  // Whether it showed a certificate that the configured client CA signed.
  bool certified = false;
};

struct Request {
  std::string method;
  std::string target;  // Path and query, still percent-encoded.
  Headers headers;
  std::string body;
  Peer peer;
  std::stop_token cancellation;  // For when its client has gone, or the server stops.
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
};

// Sends the response. Call it once, from any thread.
using Reply = std::function<void(Response)>;

}  // namespace berth::http

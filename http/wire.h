// Writes messages as HTTP/1.1 text. Only the server and the client include it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

#include <boost/beast/http/status.hpp>

#include "base/text.h"
#include "http/message.h"

namespace berth::http {

// Whether `text` can stand as a method, a target or a header's name without ending it early.
inline bool is_one_word(std::string_view text) {
  return !text.empty() && std::ranges::none_of(text, [](char c) { return c == ' ' || is_control(c); });
}

// Leaves out the headers that frame a message, which are the transport's to write.
inline void append_headers(std::string& wire, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (!is_one_word(name) || name.find(':') != std::string::npos) continue;
    const auto named = [&](std::string_view framing) {
      return name.size() == framing.size() && equal_ignoring_case(name, framing);
    };
    if (named("content-length") || named("transfer-encoding") || named("connection") || named("date")) continue;
    wire.append(name).append(": ").append(value);
    std::replace_if(wire.end() - std::ssize(value), wire.end(), is_control, ' ');
    wire += "\r\n";
  }
}

inline std::string_view date_header() {
  thread_local std::time_t formatted_at = 0;
  thread_local std::array<char, 64> text{};
  thread_local std::size_t length = 0;
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    std::tm parts{};
    gmtime_r(&now, &parts);
    length = std::strftime(text.data(), text.size(), "date: %a, %d %b %Y %H:%M:%S GMT\r\n", &parts);
    formatted_at = now;
  }
  return {text.data(), length};
}

// What a request says about the shape of its response.
struct Framing {
  bool head_only = false;
  bool keep_alive = false;
  bool http_1_0 = false;
  bool only_reads = false;
};

inline bool has_body(const Response& response) { return response.status != 204 && response.status != 304; }
inline bool sends_body(const Response& response, Framing framing) { return has_body(response) && !framing.head_only; }

inline void append_response(std::string& wire, const Response& response, Framing framing) {
  const auto reason = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(response.status));
  wire.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  wire.append(reason.data(), reason.size()).append("\r\n").append(date_header());
  append_headers(wire, response.headers);
  if (has_body(response)) wire.append("content-length: ").append(std::to_string(response.body.size())).append("\r\n");
  if (!framing.keep_alive) {
    wire += "connection: close\r\n";
  } else if (framing.http_1_0) {
    wire += "connection: keep-alive\r\n";
  }
  wire += "\r\n";
  if (sends_body(response, framing)) wire += response.body;
}

}  // namespace berth::http

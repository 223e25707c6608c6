// Writes responses as HTTP/1.1 text.
#pragma once

#include <ctime>
#include <string>
#include <string_view>

#include <boost/beast/http/status.hpp>

#include "base/dates.h"
#include "http/headers.h"

namespace berth::http {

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
  wire.append(reason.data(), reason.size()).append("\r\n");
  wire.append("date: ").append(http_date(std::time(nullptr))).append("\r\n");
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

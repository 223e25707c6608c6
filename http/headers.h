// Writes headers so that nobody's text can end one early. The server and the client both send through it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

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

}  // namespace berth::http

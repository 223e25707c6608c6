#include "http/url.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace berth {

std::string percent_decode(std::string_view text) {
  std::string decoded;
  decoded.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ptr == &text[at + 2] + 1;
    decoded += escaped ? static_cast<char>(byte) : text[at];
    if (escaped) at += 2;
  }
  return decoded;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain = c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '~');
    encoded += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

Query parse_query(std::string_view text) {
  Query query;
  if (text.empty()) return query;
  for (const auto piece : split(text, '&')) {
    if (piece.empty()) continue;
    std::string pair(piece);
    std::ranges::replace(pair, '+', ' ');
    const auto equals = pair.find('=');
    query.emplace_back(percent_decode(pair.substr(0, equals)),
                       equals == std::string::npos ? "" : percent_decode(pair.substr(equals + 1)));
  }
  return query;
}

std::string_view loggable_path(std::string_view target) {
  constexpr std::size_t kLongestLogged = 400;
  return target.starts_with('/') ? target.substr(0, std::min(target.find_first_of("?#"), kLongestLogged)) : "-";
}

}  // namespace berth

// Where a client connects. Only the client includes it.
#pragma once

#include <string>
#include <string_view>

namespace berth::http {

struct Url {
  bool tls = false;
  std::string authority;
  std::string host;
  std::string port;
  std::string prefix;
};

// Throws Error, which never repeats the text: a malformed URL may hold a secret anywhere.
Url parse_url(std::string_view text);

}  // namespace berth::http

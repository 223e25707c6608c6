#pragma once

#include <string>
#include <string_view>

namespace berth {

// All in lower-case hex.
std::string sha256_hex(std::string_view text);
std::string hmac_sha256_hex(std::string_view key, std::string_view text);
std::string new_secret();

}  // namespace berth

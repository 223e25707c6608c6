#include "service/config/networks.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

using AddressBytes = std::array<std::uint8_t, 16>;

constexpr int kAddressBits = 128;
constexpr int kMappedBits = 96;
constexpr AddressBytes kMappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

std::optional<AddressBytes> address_bytes(const std::string& text) {
  AddressBytes bytes = kMappedPrefix;
  if (inet_pton(AF_INET, text.c_str(), &bytes[kMappedBits / 8]) == 1) return bytes;
  return inet_pton(AF_INET6, text.c_str(), bytes.data()) == 1 ? std::optional(bytes) : std::nullopt;
}

AddressBytes leading_bits(AddressBytes bytes, int length) {
  for (auto& byte : bytes) {
    byte &= static_cast<std::uint8_t>(0xff00U >> std::clamp(length, 0, 8));
    length -= 8;
  }
  return bytes;
}

}  // namespace

Networks::Networks(const std::vector<std::string>& entries) {
  for (const auto& entry : entries) {
    const auto slash = entry.find('/');
    const auto first = address_bytes(entry.substr(0, slash));
    const int implied = entry.find(':') == std::string::npos ? kMappedBits : 0;
    const int longest = kAddressBits - implied;
    const auto length = slash == std::string::npos ? longest : parse_integer(entry.substr(slash + 1)).value_or(-1);
    if (!first || length < 0 || length > longest) {
      invalid("{} is not an address or a range, such as 192.0.2.7, 192.0.2.0/24 or 2001:db8::/64", quote(entry));
    }
    const Range range{*first, implied + static_cast<int>(length)};
    // 192.0.2.7/2 is more likely a slip than a wish to admit a quarter of the Internet.
    if (leading_bits(range.first, range.length) != range.first) {
      invalid("{} has bits set beyond its length; give the range's first address", quote(entry));
    }
    ranges_.push_back(range);
  }
}

bool Networks::contains(std::string_view address) const {
  const auto bytes = address_bytes(std::string(address.substr(0, address.find('%'))));
  if (!bytes) return false;
  const bool is_v4 = leading_bits(*bytes, kMappedBits) == kMappedPrefix;
  return std::ranges::any_of(ranges_, [&](const Range& range) {
    return (!is_v4 || range.length >= kMappedBits) && leading_bits(*bytes, range.length) == range.first;
  });
}

}  // namespace berth

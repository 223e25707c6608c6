// Lists of IP addresses and CIDR ranges.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace berth {

class Networks {
 public:
  Networks() = default;
  // Each entry is an IPv4 or IPv6 address, with or without /LENGTH. Throws Error.
  explicit Networks(const std::vector<std::string>& entries);

  // An IPv4 client of an IPv6 socket counts as IPv4.
  [[nodiscard]] bool contains(std::string_view address) const;

 private:
  struct Range {
    std::array<std::uint8_t, 16> first{};  // IPv4 is kept as ::ffff:a.b.c.d.
    int length = 0;
  };

  std::vector<Range> ranges_;
};

}  // namespace berth

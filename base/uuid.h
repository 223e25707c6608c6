#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace berth {

// Ordered as its text is.
struct Uuid {
  static constexpr std::size_t kTextLength = 36;

  std::uint64_t high = 0;
  std::uint64_t low = 0;

  // 32 hex digits in either case, with the usual four dashes or with none.
  static std::optional<Uuid> parse(std::string_view text);
  // Version 4. Unique, but not secret.
  static Uuid random();
  // Version 7: later ones sort later, which keeps index writes at the end of the index.
  static Uuid ordered();

  [[nodiscard]] std::string text() const;
  void append_to(std::string& out) const;

  auto operator<=>(const Uuid&) const = default;
};

}  // namespace berth

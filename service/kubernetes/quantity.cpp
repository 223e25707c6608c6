#include "service/kubernetes/quantity.h"

#include <algorithm>

namespace berth::kubernetes {
namespace {

// Whole numbers throughout: in floating point, 1.1 cores round up to 1101 thousandths.
using Wide = __uint128_t;

struct Scaled {
  Wide digits = 0;
  std::int64_t tens = 0;  // The power of ten that multiplies them.
};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Takes the leading number off `text`.
std::optional<Scaled> take_decimal(std::string_view& text) {
  constexpr Wide kFull = 1'000'000'000'000'000'000;  // Leaves room for the largest binary suffix.
  Scaled number;
  bool has_digits = false;
  bool has_point = false;
  bool is_cut = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.front() == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (!is_digit(text.front())) break;
    has_digits = true;
    if (has_point) --number.tens;
    if (number.digits < kFull) {
      number.digits = (number.digits * 10) + (text.front() - '0');
    } else {
      ++number.tens;
      is_cut = is_cut || text.front() != '0';
    }
  }
  if (is_cut) ++number.digits;
  return has_digits ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> read_exponent(std::string_view text) {
  constexpr std::int64_t kVast = std::int64_t{1} << 40;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  std::int64_t size = 0;
  for (const char digit : text) size = std::min((size * 10) + (digit - '0'), kVast);
  return negative ? -size : size;
}

bool apply_suffix(std::string_view suffix, Scaled& number) {
  constexpr std::string_view kDecimal = "num kMGTPE";  // From 10^-9, in thousands.
  constexpr std::string_view kBinary = "KMGTPE";
  if (suffix.empty()) return true;
  const char first = suffix.front();
  if (suffix.size() == 1) {
    if (first == ' ' || kDecimal.find(first) == std::string_view::npos) return false;
    number.tens += (3 * static_cast<std::int64_t>(kDecimal.find(first))) - 9;
    return true;
  }
  if (suffix.substr(1) == "i") {
    if (kBinary.find(first) == std::string_view::npos) return false;
    number.digits <<= 10 * (kBinary.find(first) + 1);
    return true;
  }
  const auto exponent = first == 'e' || first == 'E' ? read_exponent(suffix.substr(1)) : std::nullopt;
  number.tens += exponent.value_or(0);
  return exponent.has_value();
}

}  // namespace

std::optional<std::int64_t> parse_quantity(std::string_view text, int decimals) {
  if (text.starts_with('+')) text.remove_prefix(1);
  auto number = take_decimal(text);
  if (!number || !apply_suffix(text, *number)) return std::nullopt;
  constexpr auto kMost = static_cast<Wide>(kMaxQuantity);
  auto [digits, tens] = *number;
  for (tens += decimals; tens > 0 && digits > 0 && digits < kMost; --tens) digits *= 10;
  for (; tens < 0 && digits > 1; ++tens) digits = (digits + 9) / 10;
  return static_cast<std::int64_t>(std::min(digits, kMost));
}

}  // namespace berth::kubernetes

#include "base/text.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <memory>
#include <numeric>
#include <system_error>

#include "base/error.h"

namespace berth {
namespace {

constexpr std::size_t kQuotedBytes = 100;

char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), value);
  if (error != std::errc{} || end != first + text.size()) return std::nullopt;
  return value;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (to_lower(letter) == to_lower(b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

// Moves one character from the start of `text` to the end of `out`.
void append_printable(std::string_view& text, std::string& out) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t length = 0;
  UChar32 point = 0;
  U8_NEXT(bytes, length, text.size(), point);  // NOLINT: ICU's macro.
  if (point < ' ') {
    length = 1;
    out += fmt::format("\\x{:02x}", bytes[0]);
  } else if (point > '~' &&
             (u_charType(point) == U_CONTROL_CHAR || u_hasBinaryProperty(point, UCHAR_BIDI_CONTROL) != 0)) {
    out += fmt::format("\\u{:04x}", point);
  } else {
    out += text.substr(0, length);
  }
  text.remove_prefix(length);
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n\v\f";
  const auto first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), to_lower);
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), to_upper);
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string> split_list(std::string_view text, std::string_view separators) {
  std::vector<std::string> items;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of(separators), text.size());
    if (const auto item = trim(text.substr(0, end)); !item.empty()) items.emplace_back(item);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return items;
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string result;
  for (const auto& item : items) {
    if (&item != items.data()) result += separator;
    result += item;
  }
  return result;
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::size_t utf8_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t length = 0;
  UChar32 point = 0;
  U8_NEXT(bytes, length, text.size(), point);  // NOLINT: ICU's macro.
  return point < 0 ? 0 : length;
}

bool is_utf8(std::string_view text) {
  while (const auto length = utf8_length(text)) text.remove_prefix(length);
  return text.empty();
}

std::string escape_html(std::string_view text) {
  constexpr std::string_view kMarkup = "<>&\"'";
  std::string escaped;
  for (const char c : text)
    escaped += kMarkup.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  return escaped;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) append_printable(text, result);
  return result;
}

std::string quote(std::string_view text) {
  std::string result = "'";
  while (!text.empty() && result.size() < kQuotedBytes) append_printable(text, result);
  return result + (text.empty() ? "'" : "...'");
}

std::string suggestion(std::string_view wrong, std::span<const std::string> valid) {
  const std::string typed = lower(wrong.substr(0, kQuotedBytes));
  const auto distance = [&](const std::string& name) {
    constexpr std::size_t kShortWord = 5;
    const std::string known = lower(name);
    const std::size_t edits = edit_distance(typed, known);
    // Short words that begin differently are other words.
    const bool is_slip = edits <= std::max<std::size_t>(2, std::max(typed.size(), known.size()) / 3) &&
                         edits < typed.size() && (typed.size() > kShortWord || typed[0] == known[0]);
    const bool is_part = std::min(typed.size(), known.size()) > 2 &&
                         (known.find(typed) != std::string::npos || typed.find(known) != std::string::npos);
    return is_slip || is_part ? edits : SIZE_MAX;
  };
  const auto nearest = std::ranges::min_element(valid, {}, distance);
  if (nearest == valid.end() || distance(*nearest) == SIZE_MAX) return {};
  return fmt::format("; did you mean {}?", quote(*nearest));
}

std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string content;
  std::array<char, 65536> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    const int error = errno;
    fail(Fault::kInvalid, cause_of_failed_read(error), "cannot read {}: {}", path,
         std::generic_category().message(error));
  }
  return content;
}

}  // namespace berth

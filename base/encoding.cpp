#include "base/encoding.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/text.h"

namespace berth {
namespace {

enum class Encoding : std::uint8_t { kUtf8, kUtf16Little, kUtf16Big };

constexpr char32_t kReplacement = 0xFFFD;
constexpr char kControlZ = '\x1A';

// Bytes 0x80 to 0x9F; the others are their own code points.
constexpr std::array<char16_t, 32> kWindows1252{0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                                0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD,
                                                0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                                0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};

bool is_zero_width(char32_t point) {
  return (point >= 0x200B && point <= 0x200F) || point == 0x2060 || point == 0xFEFF;
}

bool is_special_space(char32_t point) {
  return point == 0xA0 || (point >= 0x2000 && point <= 0x200A) || point == 0x202F || point == 0x3000;
}

// Collects code points as normalised UTF-8.
class PlainText {
 public:
  explicit PlainText(std::size_t expected_bytes) { text_.reserve(expected_bytes); }

  void add(char32_t point) {
    if (point == '\r') {
      ++carriage_returns_;
      return;
    }
    // "\r\r\n" is one ending too: it comes of writing "\r\n" to a file in text mode on Windows.
    if (carriage_returns_ > 0 && point != '\n') text_.append(carriage_returns_, '\n');
    carriage_returns_ = 0;
    if (point < 0x80) {
      text_ += static_cast<char>(point);
    } else if (is_special_space(point)) {
      text_ += ' ';
    } else if (!is_zero_width(point) || joins_letters(point)) {
      add_multibyte(point);
    }
  }

  std::string finish() && {
    text_.append(carriage_returns_, '\n');
    const auto last = text_.find_last_not_of('\n');
    if (last != std::string::npos && text_[last] == kControlZ) text_.resize(last);
    return std::move(text_);
  }

 private:
  // Emoji and some scripts are spelled with joiners.
  [[nodiscard]] bool joins_letters(char32_t point) const {
    return (point == 0x200C || point == 0x200D) && !text_.empty() && static_cast<unsigned char>(text_.back()) >= 0x80;
  }

  void add_multibyte(char32_t point) {
    const unsigned trailing = 1 + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
    text_ += static_cast<char>((0xFF80U >> trailing) | (point >> (6 * trailing)));
    for (unsigned i = trailing; i-- > 0;) text_ += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
  }

  std::string text_;
  std::size_t carriage_returns_ = 0;
};

Encoding detect_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return Encoding::kUtf16Little;
  if (bytes.starts_with("\xFE\xFF")) return Encoding::kUtf16Big;
  // Without a mark, UTF-16 shows in the zero half of each ASCII character.
  const std::size_t sampled = std::min<std::size_t>(bytes.size(), 1024);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < sampled; ++i) zeros.at(i % 2) += bytes[i] == '\0' ? 1 : 0;
  if (std::max(zeros[0], zeros[1]) * 8 <= sampled) return Encoding::kUtf8;
  return zeros[1] > zeros[0] ? Encoding::kUtf16Little : Encoding::kUtf16Big;
}

void decode_utf16(std::string_view bytes, bool little_endian, PlainText& text) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return kReplacement;
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? (second << 8U) | first : (first << 8U) | second;
  };
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    const char32_t point = unit(at);
    if ((point & 0xFC00U) == 0xD800 && (unit(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      text.add(0x10000 + ((point & 0x3FFU) << 10U) + (unit(at) & 0x3FFU));
    } else {
      text.add((point & 0xF800U) == 0xD800 ? kReplacement : point);
    }
  }
}

void decode_utf8(std::string_view bytes, PlainText& text) {
  while (!bytes.empty()) {
    char32_t point = static_cast<unsigned char>(bytes[0]);
    const std::size_t length = point < 0x80 ? 1 : utf8_length(bytes);
    if (length > 1) {
      point &= 0x7FU >> length;
      for (const char c : bytes.substr(1, length - 1)) point = (point << 6U) | (static_cast<unsigned char>(c) & 0x3FU);
    } else if (length == 0 && point < 0xA0) {
      point = kWindows1252.at(point - 0x80);
    }
    text.add(point);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  PlainText text(bytes.size());
  if (const Encoding encoding = detect_encoding(bytes); encoding == Encoding::kUtf8) {
    decode_utf8(bytes, text);
  } else {
    if (bytes.size() % 2 == 1 && bytes.back() == kControlZ) bytes.remove_suffix(1);
    decode_utf16(bytes, encoding == Encoding::kUtf16Little, text);
  }
  return std::move(text).finish();
}

}  // namespace berth

#include "base/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

template <typename Number>
JsonWriter& write_number(JsonWriter& out, Number number) {
  std::array<char, 40> digits;
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  if constexpr (std::floating_point<Number>) {
    if (!std::isfinite(number)) return out.null();
    // So that typed clients see a fraction as one.
    if (std::none_of(digits.data(), end, [](char c) { return c == '.' || c == 'e'; })) end = std::copy_n(".0", 2, end);
  }
  return out.raw({digits.data(), end});
}

bool is_plain_in_json(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

}  // namespace

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
  out_ += '"';
  while (!text.empty()) {
    auto taken = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain_in_json) - text.begin());
    if (taken == 0 && static_cast<unsigned char>(text.front()) > '~') taken = utf8_length(text);
    if (taken > 0) {
      out_ += text.substr(0, taken);
    } else if (const auto byte = static_cast<unsigned char>(text.front()); byte == '"' || byte == '\\') {
      out_ += {'\\', text.front()};
    } else {
      out_ += fmt::format("\\u{:04x}", byte < ' ' ? byte : 0xFFFD);
    }
    text.remove_prefix(std::max<std::size_t>(taken, 1));
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::value(const Uuid& uuid) {
  separate();
  out_ += '"';
  uuid.append_to(out_);
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::value(std::int64_t number) { return write_number(*this, number); }
JsonWriter& JsonWriter::value(double number) { return write_number(*this, number); }
JsonWriter& JsonWriter::value(float number) { return write_number(*this, number); }

JsonWriter& JsonWriter::value(const Json& json) {
  const auto write = [this]<typename T>(const T& content) -> JsonWriter& {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return null();
    } else if constexpr (std::is_same_v<T, Json::Object>) {
      return object([&] {
        for (const auto& [name, member] : content) field(name, member);
      });
    } else {
      return value(content);
    }
  };
  return std::visit(write, json.value());
}

}  // namespace berth

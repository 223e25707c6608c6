// Writes JSON straight into a string: a tree of 10,000 candidates takes fifty times as long.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/symbol.h"
#include "base/uuid.h"

namespace berth {

class JsonWriter {
 public:
  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(const std::string& text) { return value(std::string_view(text)); }
  // The empty name is null.
  JsonWriter& value(const Symbol& name) { return name.empty() ? null() : value(name.text()); }
  JsonWriter& value(const Uuid& uuid);
  JsonWriter& value(bool flag) { return raw(flag ? "true" : "false"); }
  JsonWriter& value(std::int64_t number);
  JsonWriter& value(std::integral auto number) { return value(static_cast<std::int64_t>(number)); }
  // The shortest text that reads back the same; null if it is not finite.
  JsonWriter& value(double number);
  JsonWriter& value(float number);
  JsonWriter& value(const Json& json);
  template <std::ranges::range Items>
    requires(!std::convertible_to<Items, std::string_view>)
  JsonWriter& value(const Items& items) {
    return array([&] {
      for (const auto& item : items) value(item);
    });
  }
  JsonWriter& null() { return raw("null"); }
  // Text that is already JSON.
  JsonWriter& raw(std::string_view json) {
    separate();
    out_ += json;
    return *this;
  }

  template <typename Name>
  JsonWriter& key(const Name& name) {
    value(name);
    out_ += ':';
    needs_comma_ = false;
    return *this;
  }
  template <typename Name, typename Value>
  JsonWriter& field(const Name& name, const Value& content) {
    return key(name).value(content);
  }

  // `fill()` writes what goes inside.
  JsonWriter& object(const std::invocable auto& fill) { return nest('{', fill, '}'); }
  JsonWriter& array(const std::invocable auto& fill) { return nest('[', fill, ']'); }
  JsonWriter& object(const auto& name, const std::invocable auto& fill) { return key(name).object(fill); }
  JsonWriter& array(const auto& name, const std::invocable auto& fill) { return key(name).array(fill); }

  void reserve(std::size_t bytes) { out_.reserve(bytes); }
  std::string take() && { return std::move(out_); }

 private:
  void separate() {
    if (std::exchange(needs_comma_, true)) out_ += ',';
  }
  JsonWriter& nest(char open, const auto& fill, char close) {
    separate();
    out_ += open;
    needs_comma_ = false;
    fill();
    out_ += close;
    needs_comma_ = true;
    return *this;
  }

  std::string out_;
  bool needs_comma_ = false;
};

// An object whose members `fill(writer)` writes.
std::string json_object(const std::invocable<JsonWriter&> auto& fill) {
  JsonWriter out;
  out.object([&] { fill(out); });
  return std::move(out).take();
}

}  // namespace berth

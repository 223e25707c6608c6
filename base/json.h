// A parsed JSON value. It keeps nlohmann's header, which is slow to compile, out of every other file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace berth {

enum class RepeatedKey : std::uint8_t { kLastCounts, kRefused };

class Json {
 public:
  static constexpr std::size_t kMaxDepth = 32;
  static constexpr std::size_t kMaxValues = 4'000'000;

  using Array = std::vector<Json>;
  // In the order written. Of a repeated key, the last value counts.
  using Object = std::vector<std::pair<std::string, Json>>;
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object>;

  Json() = default;
  explicit Json(Value value) : value_(std::move(value)) {}

  // Throws Error, naming the line and column.
  static Json parse(std::string_view text, RepeatedKey repeated = RepeatedKey::kLastCounts);

  [[nodiscard]] const Value& value() const { return value_; }
  Value& value() { return value_; }
  template <typename T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&value_);
  }
  [[nodiscard]] bool is_null() const { return value_.index() == 0; }
  [[nodiscard]] bool is_number() const { return as<std::int64_t>() != nullptr || as<double>() != nullptr; }
  [[nodiscard]] const Json* find(std::string_view key) const;

  // These forgive: what is absent or of another type reads as null, empty or the fallback.
  const Json& operator[](std::string_view key) const;
  [[nodiscard]] const Array& items() const;
  [[nodiscard]] const Object& members() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] double number(double fallback = 0) const;
  [[nodiscard]] std::int64_t integer(std::int64_t fallback = 0) const;
  [[nodiscard]] bool is_true() const { return as<bool>() != nullptr && *as<bool>(); }

  [[nodiscard]] std::string dump() const;

 private:
  Value value_;
};

}  // namespace berth

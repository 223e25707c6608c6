// Reads a request's JSON strictly. Every failure is an Error that names the field by its path.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include "base/json.h"
#include "core/provider.h"
#include "core/standard_names.h"

namespace berth {

inline constexpr double kMaxQoe = 1e9;

// A view: the JSON must outlive it.
class Field {
 public:
  explicit Field(const Json& json, std::string path = {}) : json_(&json), path_(std::move(path)) {}

  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] std::string_view place() const { return path_.empty() ? "the body" : std::string_view(path_); }
  [[noreturn]] void reject(std::string_view why) const;

  // It must be an object with no keys but these.
  void allow(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] Field at(std::string_view key) const;
  // Nothing if the key is absent or null.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  // Whether the key is there, if only as null.
  [[nodiscard]] bool mentions(std::string_view key) const { return json_->find(key) != nullptr; }

  [[nodiscard]] std::vector<std::pair<std::string_view, Field>> members(std::size_t most) const;
  [[nodiscard]] std::vector<Field> items(std::size_t most) const;

  [[nodiscard]] std::int64_t integer(std::int64_t min = 1, std::int64_t max = kMaxAmount) const;
  [[nodiscard]] double number(double min, double max) const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] Symbol symbol() const { return Symbol(name()); }
  [[nodiscard]] Uuid uuid() const;
  // Seconds since 1970, or ISO 8601.
  [[nodiscard]] Timestamp time() const;
  // The position of the text among the choices, whatever its letter case.
  [[nodiscard]] std::size_t choice(std::span<const std::string_view> choices) const;

 private:
  [[nodiscard]] Field child(std::string_view key, const Json& json) const;
  [[noreturn]] void expected(std::string_view what) const;

  const Json* json_;
  std::string path_;
};

// Sets `target` from the key if it is mentioned; null empties it.
void read_symbol(const Field& object, std::string_view key, Symbol& target);
// Merges an object of texts into a list sorted by key; null removes a key.
void merge_labels(const Field& object, std::vector<Label>& labels);

}  // namespace berth

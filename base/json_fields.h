// Writes a struct as JSON and reads it back, from one list of its fields.
//
// The list is a function `json_fields(field, value)` in the struct's namespace, which calls `field("name", member)` for
// each. A member that the JSON lacks keeps its default.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "base/json_writer.h"

namespace berth {

template <typename Value, typename Type>
concept ConstOrNot = std::same_as<std::remove_const_t<Value>, Type>;

// A list of such items, each a name and a value, is a JSON object.
template <typename Item>
inline constexpr bool kIsJsonMember = false;
template <typename Name, typename Value>
inline constexpr bool kIsJsonMember<std::pair<Name, Value>> = true;

template <typename Value>
void write_json(JsonWriter& out, const Value& value);
template <typename Value>
void read_json(const Json& json, Value& value);

struct FieldWriter {
  JsonWriter* out;

  void operator()(std::string_view name, const auto& member) const { write_json(out->key(name), member); }
  void unless_empty(std::string_view name, const auto& member) const {
    if (!member.empty()) (*this)(name, member);
  }
  void within(std::string_view name, const auto& fields) const {
    out->object(name, [&] { fields(*this); });
  }
  void choice(std::string_view name, auto member, std::span<const std::string_view> names) const {
    out->field(name, names[static_cast<std::size_t>(member)]);
  }
};

struct FieldReader {
  const Json* json;

  void operator()(std::string_view name, auto& member) const {
    if (const Json* found = json->find(name)) read_json(*found, member);
  }
  void unless_empty(std::string_view name, auto& member) const { (*this)(name, member); }
  void within(std::string_view name, const auto& fields) const { fields(FieldReader{&(*json)[name]}); }
  template <typename Enum>
  void choice(std::string_view name, Enum& member, std::span<const std::string_view> names) const {
    member = static_cast<Enum>((std::ranges::find(names, (*json)[name].text()) - names.begin()) % std::ssize(names));
  }
};

template <typename Value>
void write_json(JsonWriter& out, const Value& value) {
  if constexpr (requires { json_fields(FieldWriter{}, value); }) {
    out.object([&] { json_fields(FieldWriter{&out}, value); });
  } else if constexpr (!std::ranges::range<Value> || std::convertible_to<Value, std::string_view>) {
    out.value(value);
  } else if constexpr (kIsJsonMember<typename Value::value_type>) {
    out.object([&] {
      for (const auto& [name, member] : value) write_json(out.key(name), member);
    });
  } else {
    out.array([&] {
      for (const auto& item : value) write_json(out, item);
    });
  }
}

template <typename Value>
void read_json(const Json& json, Value& value) {
  if constexpr (requires { json_fields(FieldReader{}, value); }) {
    json_fields(FieldReader{&json}, value);
  } else if constexpr (std::same_as<Value, Json>) {
    value = json;
  } else if constexpr (std::same_as<Value, bool>) {
    value = json.is_true();
  } else if constexpr (std::is_arithmetic_v<Value>) {
    value = std::integral<Value> ? static_cast<Value>(json.integer()) : static_cast<Value>(json.number(NAN));
  } else if constexpr (std::same_as<Value, Uuid>) {
    value = Uuid::parse(json.text()).value_or(Uuid());
  } else if constexpr (std::same_as<Value, Symbol> || std::same_as<Value, std::string>) {
    value = Value(json.text());
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [name, member] : json.members()) read_json(member, value[name]);
  } else if constexpr (kIsJsonMember<typename Value::value_type>) {
    for (const auto& [name, member] : json.members()) {
      auto& [own_name, own_member] = value.emplace_back();
      own_name = std::remove_reference_t<decltype(own_name)>(name);
      read_json(member, own_member);
    }
  } else {
    for (const Json& item : json.items()) read_json(item, value.emplace_back());
  }
}

template <typename Value>
std::string to_json_text(const Value& value) {
  JsonWriter out;
  write_json(out, value);
  return std::move(out).take();
}

template <typename Value>
Value from_json_text(std::string_view text) {
  Value value{};
  read_json(Json::parse(text), value);
  return value;
}

}  // namespace berth

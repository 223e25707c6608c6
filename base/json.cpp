#include "base/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace berth {
namespace {

void merge_repeated_keys(Json::Object& members, RepeatedKey repeated) {
  constexpr std::size_t kFew = 12;
  const auto repeats = [&](const auto& member) {
    return std::ranges::count(members, member.first, &Json::Object::value_type::first) > 1;
  };
  if (members.size() <= kFew && std::ranges::none_of(members, repeats)) return;
  std::unordered_map<std::string, std::size_t> positions;
  Json::Object merged;
  for (auto& member : members) {
    const auto [position, is_new] = positions.try_emplace(member.first, merged.size());
    if (!is_new && repeated == RepeatedKey::kRefused) invalid("{}: the key is given twice.", quote(member.first));
    (is_new ? merged.emplace_back() : merged[position->second]) = std::move(member);
  }
  members = std::move(merged);
}

// Receives nlohmann's parsing events.
class JsonBuilder {
 public:
  explicit JsonBuilder(RepeatedKey repeated) : repeated_(repeated) {}

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? add(static_cast<std::int64_t>(value)) : add(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*written*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::Object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::Array()); }
  bool key(const std::string& name) {
    // Finding repeated keys takes several times an object's own memory.
    constexpr std::size_t kMaxMembers = 250'000;
    auto& members = std::get<Json::Object>(*open_.back());
    if (members.size() == kMaxMembers) fail(Fault::kTooLarge, "A JSON object has more than {} members.", kMaxMembers);
    members.emplace_back(name, Json());
    return true;
  }
  bool end_object() {
    merge_repeated_keys(std::get<Json::Object>(*open_.back()), repeated_);
    return end_array();
  }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
    constexpr std::size_t kLongest = 200;
    const std::string_view message = error.what();
    invalid("Malformed JSON: {}", message.substr(message.find("] ") + 2, kLongest));
  }

  Json take() { return std::move(root_); }

 private:
  Json::Value& next_slot() {
    if (++count_ > Json::kMaxValues) fail(Fault::kTooLarge, "The JSON has more than {} values.", Json::kMaxValues);
    if (open_.empty()) return root_.value();
    if (auto* items = std::get_if<Json::Array>(open_.back())) return items->emplace_back().value();
    return std::get<Json::Object>(*open_.back()).back().second.value();
  }
  bool add(Json::Value value) {
    next_slot() = std::move(value);
    return true;
  }
  bool open(Json::Value container) {
    if (open_.size() == Json::kMaxDepth) invalid("The JSON is nested more than {} deep.", Json::kMaxDepth);
    open_.push_back(&(next_slot() = std::move(container)));
    return true;
  }

  RepeatedKey repeated_;
  Json root_;
  std::vector<Json::Value*> open_;
  std::size_t count_ = 0;
};

template <typename T>
const T& or_empty(const T* value) {
  static const T empty;
  return value != nullptr ? *value : empty;
}

}  // namespace

Json Json::parse(std::string_view text, RepeatedKey repeated) {
  // The parser would take a NUL for the end of the text.
  if (const auto at = text.find('\0'); at != std::string_view::npos) invalid("Malformed JSON: a NUL at byte {}", at);
  JsonBuilder builder(repeated);
  nlohmann::json::sax_parse(text.begin(), text.end(), &builder);
  return builder.take();
}

const Json* Json::find(std::string_view key) const {
  for (const auto& [name, value] : members()) {
    if (name == key) return &value;
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view key) const { return or_empty(find(key)); }
const Json::Array& Json::items() const { return or_empty(as<Array>()); }
const Json::Object& Json::members() const { return or_empty(as<Object>()); }
const std::string& Json::text() const { return or_empty(as<std::string>()); }

double Json::number(double fallback) const {
  if (const auto* whole = as<std::int64_t>()) return static_cast<double>(*whole);
  return as<double>() != nullptr ? *as<double>() : fallback;
}

std::int64_t Json::integer(std::int64_t fallback) const {
  constexpr double kLargest = 9e18;
  if (const auto* whole = as<std::int64_t>()) return *whole;
  return as<double>() != nullptr ? static_cast<std::int64_t>(std::clamp(*as<double>(), -kLargest, kLargest)) : fallback;
}

std::string Json::dump() const { return std::move(JsonWriter().value(*this)).take(); }

}  // namespace berth

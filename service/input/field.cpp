#include "service/input/field.h"

#include <cmath>

#include "base/dates.h"
#include "base/error.h"
#include "base/text.h"
#include "service/input/names.h"

namespace berth {

void Field::reject(std::string_view why) const { invalid("{}: {}", place(), why); }

void Field::expected(std::string_view what) const {
  std::string found = json_->as<Json::Array>() != nullptr ? "a list" : "an object";
  if (const auto* text = json_->as<std::string>()) {
    found = "the text " + quote(*text);
  } else if (json_->as<Json::Array>() == nullptr && json_->as<Json::Object>() == nullptr) {
    found = json_->dump();
  }
  reject(fmt::format("must be {}, not {}.", what, found));
}

Field Field::child(std::string_view key, const Json& json) const {
  std::string path = path_;
  if (!path.empty()) path += '.';
  return Field(json, std::move(path.append(key.substr(0, kMaxNameLength))));
}

void Field::allow(std::initializer_list<std::string_view> keys) const {
  if (json_->as<Json::Object>() == nullptr) expected("an object");
  for (const auto& [key, value] : json_->members()) {
    if (std::ranges::find(keys, key) != keys.end()) continue;
    child(key, value).reject("unknown field" + suggestion(key, std::vector<std::string>(keys.begin(), keys.end())));
  }
}

Field Field::at(std::string_view key) const {
  if (json_->as<Json::Object>() == nullptr) expected("an object");
  if (!mentions(key)) child(key, *json_).reject("is required.");
  return child(key, (*json_)[key]);
}

std::optional<Field> Field::find(std::string_view key) const {
  const Json& value = (*json_)[key];
  return value.is_null() ? std::nullopt : std::optional(child(key, value));
}

std::vector<std::pair<std::string_view, Field>> Field::members(std::size_t most) const {
  if (json_->as<Json::Object>() == nullptr) expected("an object");
  if (json_->members().size() > most) reject(fmt::format("may have at most {} entries.", most));
  std::vector<std::pair<std::string_view, Field>> fields;
  fields.reserve(json_->members().size());
  for (const auto& [key, value] : json_->members()) fields.emplace_back(key, child(key, value));
  return fields;
}

std::vector<Field> Field::items(std::size_t most) const {
  if (json_->as<Json::Array>() == nullptr) expected("a list");
  if (json_->items().size() > most) reject(fmt::format("may have at most {} items.", most));
  std::vector<Field> fields;
  fields.reserve(json_->items().size());
  for (const auto& item : json_->items()) fields.emplace_back(item, fmt::format("{}[{}]", path_, fields.size()));
  return fields;
}

std::int64_t Field::integer(std::int64_t min, std::int64_t max) const {
  const double value = json_->number(NAN);
  if (value == std::floor(value) && json_->integer() >= min && json_->integer() <= max) return json_->integer();
  expected(fmt::format("a whole number from {} to {}", min, max));
}

double Field::number(double min, double max) const {
  const double value = json_->number(NAN);
  if (value >= min && value <= max) return value;
  expected(fmt::format("a number from {} to {}", min, max));
}

bool Field::flag() const {
  if (json_->as<bool>() == nullptr) expected("true or false");
  return json_->is_true();
}

const std::string& Field::text() const {
  if (json_->as<std::string>() == nullptr) expected("text");
  return json_->text();
}

const std::string& Field::name() const {
  check_name(text(), place());
  return text();
}

Timestamp Field::time() const {
  constexpr double kYear9999 = 2.5e11;
  if (json().is_number()) return static_cast<Timestamp>(number(0, kYear9999));
  const auto parsed = parse_iso_time(text());
  if (!parsed) reject("is neither seconds since 1970 nor a time such as 2026-01-02T03:04:05Z.");
  return static_cast<Timestamp>(*parsed);
}

Uuid Field::uuid() const {
  const auto parsed = Uuid::parse(text());
  if (!parsed) expected("a UUID");
  return *parsed;
}

std::size_t Field::choice(std::span<const std::string_view> choices) const {
  const auto found = std::ranges::find(choices, lower(text()));
  if (found == choices.end()) expected("one of " + join(std::vector<std::string>(choices.begin(), choices.end())));
  return found - choices.begin();
}

void read_symbol(const Field& object, std::string_view key, Symbol& target) {
  if (!object.mentions(key)) return;
  const auto field = object.find(key);
  target = field ? field->symbol() : Symbol();
}

void merge_labels(const Field& object, std::vector<Label>& labels) {
  constexpr std::size_t kMaxLabels = 256;
  for (const auto& [key, value] : object.members(kMaxLabels)) {
    check_name(key, value.place());
    std::erase_if(labels, [&key = key](const Label& label) { return label.key.text() == key; });
    if (!value.json().is_null()) labels.push_back({Symbol(key), value.text().empty() ? Symbol() : value.symbol()});
  }
  if (labels.size() > kMaxLabels) object.reject(fmt::format("may have at most {} entries.", kMaxLabels));
  std::ranges::sort(labels, std::less<>(), &Label::key);
}

}  // namespace berth

#include "api/placement/schema.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace berth::placement {
namespace {

constexpr std::size_t kMaxComplaints = 8;
constexpr std::size_t kLongestShown = 400;

std::string python_text(std::string_view text) { return fmt::format("'{}'", text.substr(0, kLongestShown)); }

std::string python_value(const Json& value) {
  if (value.is_null()) return "None";
  if (value.as<bool>() != nullptr) return value.is_true() ? "True" : "False";
  if (value.as<std::string>() != nullptr) return python_text(value.text());
  if (value.is_number()) return value.dump();
  std::string inside;
  const auto add = [&](const std::string& key, const Json& item) {
    if (inside.size() < kLongestShown) inside += (inside.empty() ? "" : ", ") + key + python_value(item);
  };
  for (const auto& item : value.items()) add("", item);
  for (const auto& [key, item] : value.members()) add(python_text(key) + ": ", item);
  return value.as<Json::Array>() != nullptr ? '[' + inside + ']' : '{' + inside + '}';
}

bool has_type(const Json& value, Schema::Type type) {
  switch (type) {
    case Schema::Type::kObject:
      return value.as<Json::Object>() != nullptr;
    case Schema::Type::kArray:
      return value.as<Json::Array>() != nullptr;
    case Schema::Type::kString:
      return value.as<std::string>() != nullptr;
    case Schema::Type::kInteger:
      return value.is_number() && value.number() == std::floor(value.number());
    default:
      return value.is_number();
  }
}

class Validator {
 public:
  Validator(int version, std::string_view preamble) : version_(version), preamble_(preamble) {}

  void check(const Json& value, const Schema& schema) {
    constexpr std::array kTypeNames{"object", "array", "string", "integer", "number"};
    if (complaints_.size() >= kMaxComplaints || (schema.nullable && value.is_null())) return;
    if (!has_type(value, schema.type)) {
      complain("type",
               fmt::format("{} is not of type '{}'{}", python_value(value),
                           kTypeNames[static_cast<std::size_t>(schema.type)], schema.nullable ? ", 'null'" : ""));
      return;
    }
    check_bounds(value, schema);
    if (schema.type == Schema::Type::kString) check_text(value.text(), schema);
    if (schema.type == Schema::Type::kArray) check_items(value, schema);
    if (schema.type == Schema::Type::kObject) check_members(value, schema);
  }

  [[nodiscard]] const std::vector<std::string>& complaints() const { return complaints_; }

 private:
  struct Step {
    std::string_view keyword;
    std::string_view name;
  };

  void complain(std::string_view keyword, const std::string& message) {
    std::string path;
    for (const auto& step : path_)
      path += fmt::format(fmt::runtime(step.name.empty() ? "['{}']" : "['{}']['{}']"), step.keyword, step.name);
    complaints_.push_back(
        fmt::format("{}: {}  Failed validating '{}' in schema{}.", preamble_, message, keyword, path));
  }

  void descend(Step step, const Json& value, const Schema& schema) {
    path_.push_back(step);
    check(value, schema);
    path_.pop_back();
  }

  void check_bounds(const Json& value, const Schema& schema) {
    if (!schema.least && !schema.most) return;
    const auto characters = std::ranges::count_if(value.text(), [](char c) { return (c & 0xC0) != 0x80; });
    const double size = value.number(static_cast<double>(characters + value.items().size() + value.members().size()));
    const bool low = schema.least && size < *schema.least;
    if (!low && !(schema.most && size > *schema.most)) return;
    const std::string shown = python_value(value);
    if (value.is_number()) {
      const char* keyword = low ? "minimum" : "maximum";
      complain(keyword, fmt::format("{} is {} than the {} of {}", shown, low ? "less" : "greater", keyword,
                                    low ? *schema.least : *schema.most));
    } else if (schema.type == Schema::Type::kObject) {
      complain("minProperties", shown + " does not have enough properties");
    } else {
      complain(fmt::format("{}{}", low ? "min" : "max", schema.type == Schema::Type::kArray ? "Items" : "Length"),
               shown + (low ? " is too short" : " is too long"));
    }
  }

  void check_text(const std::string& text, const Schema& schema) {
    if (schema.is_uuid && !parse_loose_uuid(text)) complain("format", python_text(text) + " is not a 'uuid'");
    if (schema.pattern.matches != nullptr && !schema.pattern.matches(text)) {
      complain("pattern", fmt::format("{} does not match '{}'", python_text(text), schema.pattern.text));
    }
    if (!schema.choices.empty() && std::ranges::count(schema.choices, text) == 0) {
      complain("enum", fmt::format("{} is not one of {}", python_text(text), python_list(schema.choices)));
    }
  }

  void check_items(const Json& value, const Schema& schema) {
    std::set<std::string> distinct;
    for (const auto& item : value.items()) {
      descend({"items"}, item, schema.items.front());
      if (schema.unique) distinct.insert(item.dump());
    }
    if (schema.unique && distinct.size() < value.items().size())
      complain("uniqueItems", python_value(value) + " has non-unique elements");
  }

  [[nodiscard]] bool applies(const Property& property) const {
    return version_ >= property.since && version_ <= property.until;
  }

  void check_members(const Json& value, const Schema& schema) {
    for (const auto& property : schema.properties) {
      if (property.required && applies(property) && value.find(property.key.text) == nullptr) {
        complain("required", python_text(property.key.text) + " is a required property");
      }
    }
    std::vector<std::string> extras;
    for (const auto& [key, member] : value.members()) {
      const auto found = std::ranges::find_if(schema.properties, [&, &key = key](const Property& property) {
        return applies(property) &&
               (property.key.matches != nullptr ? property.key.matches(key) : property.key.text == key);
      });
      if (found != schema.properties.end()) {
        descend({found->key.matches != nullptr ? "patternProperties" : "properties", found->key.text}, member,
                found->schema);
      } else if (!schema.open && extras.size() < kMaxComplaints) {
        extras.push_back(python_text(key));
      }
    }
    if (!extras.empty()) complain_of_extras(extras, schema);
  }

  void complain_of_extras(const std::vector<std::string>& extras, const Schema& schema) {
    std::vector<std::string> patterns;
    for (const auto& property : schema.properties) {
      if (property.key.matches != nullptr && applies(property)) patterns.push_back(python_text(property.key.text));
    }
    std::ranges::sort(patterns);
    const bool one = extras.size() == 1;
    complain("additionalProperties", patterns.empty()
                                         ? fmt::format("Additional properties are not allowed ({} {} unexpected)",
                                                       join(extras), one ? "was" : "were")
                                         : fmt::format("{} {} not match any of the regexes: {}", join(extras),
                                                       one ? "does" : "do", join(patterns)));
  }

  int version_;
  std::string_view preamble_;
  std::vector<Step> path_;
  std::vector<std::string> complaints_;
};

}  // namespace

void validate(const Json& value, const Schema& schema, int version, std::string_view preamble) {
  Validator validator(version, preamble);
  validator.check(value, schema);
  if (!validator.complaints().empty()) invalid("{}", join(validator.complaints(), " "));
}

std::optional<Uuid> parse_loose_uuid(std::string_view text) {
  if (const auto plain = Uuid::parse(text)) return plain;
  for (const std::string_view prefix : {"urn:", "uuid:", "{"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  std::string digits(text.substr(0, text.size() - (text.ends_with('}') ? 1 : 0)));
  std::erase(digits, '-');
  return Uuid::parse(digits);
}

std::string python_list(const std::vector<std::string>& texts) {
  std::vector<std::string> shown;
  for (const auto& text : texts) shown.push_back(python_text(text));
  return '[' + join(shown) + ']';
}

}  // namespace berth::placement

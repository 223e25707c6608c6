// Validates Placement's bodies and queries. Clients read its complaints, so they are worded as Python's jsonschema's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/uuid.h"

namespace berth::placement {

// Microversions are numbered by what follows "1.".
inline constexpr int kLatestVersion = 39;

// A regular expression as it is shown, and a quicker way to match it.
struct Pattern {
  std::string text;
  bool (*matches)(std::string_view) = nullptr;
};

struct Property;

struct Schema {
  enum class Type : std::uint8_t { kObject, kArray, kString, kInteger, kNumber };

  Type type = Type::kObject;
  bool nullable = false;
  // On a number's value, or on the size of anything else.
  std::optional<double> least;
  std::optional<double> most;
  bool is_uuid = false;
  Pattern pattern;
  std::vector<std::string> choices;
  std::vector<Schema> items;  // None or one.
  bool unique = false;
  std::vector<Property> properties;
  bool open = false;  // Whether keys that are no property are let through.
};

struct Property {
  Pattern key;  // With no matcher, its text is the key itself.
  Schema schema;
  bool required = false;
  int since = 0;
  int until = kLatestVersion;
};

// Throws Error, with `preamble` before each of the first few complaints.
void validate(const Json& value, const Schema& schema, int version, std::string_view preamble);

// Anything that Python would take for a UUID: with any dashes, braces or a urn: prefix.
std::optional<Uuid> parse_loose_uuid(std::string_view text);

// As Python shows a list of texts.
std::string python_list(const std::vector<std::string>& texts);

}  // namespace berth::placement

// Small string helpers. Letter case means ASCII letter case.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

// Every piece between separators, empty ones too. The pieces point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
// The trimmed, non-empty items of a list that any of `separators` divides.
std::vector<std::string> split_list(std::string_view text, std::string_view separators = ",\n");
std::string join(std::span<const std::string> items, std::string_view separator = ", ");

// These take the whole text or nothing. A number is finite.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);

// Length of the well-formed UTF-8 character that starts `text`, or 0.
std::size_t utf8_length(std::string_view text);
bool is_utf8(std::string_view text);
// ASCII's control characters.
inline bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

// Safe in an element and in a quoted attribute.
std::string escape_html(std::string_view text);

// With escapes for stray bytes, control characters, and those that change the direction of text. JSON stays valid.
std::string printable(std::string_view text);
// Users' text for a message or a log: printable, in quotes, and cut short.
std::string quote(std::string_view text);

// "; did you mean 'x'?", naming the nearest of `valid`; empty if there is none.
std::string suggestion(std::string_view wrong, std::span<const std::string> valid);

// Throws Error, naming the path.
std::string read_file(const std::string& path);

}  // namespace berth

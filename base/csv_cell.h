// Users' text in a CSV file that berth writes.
#pragma once

#include <string>
#include <string_view>

namespace berth {

// A spreadsheet would run a formula, and any reader trims spaces.
inline bool needs_guard_before(std::string_view text) {
  const auto first = text.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@\t\r ").find(text[first]) != std::string_view::npos;
}

inline bool needs_guard_after(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\'') + 1).ends_with(' ');
}

// Quoted if it could be taken for several cells or for a comment, and guarded by apostrophes where it needs them.
inline std::string csv_cell(std::string_view text) {
  std::string cell = needs_guard_before(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  if (needs_guard_after(text)) cell += '\'';
  return cell.find_first_of(",;\"\t\r\n |#") == std::string::npos ? cell : '"' + cell + '"';
}

inline std::string without_guards(std::string cell) {
  if (cell.ends_with('\'') && needs_guard_after(cell)) cell.pop_back();
  return cell.starts_with('\'') && needs_guard_before(cell) ? cell.substr(1) : cell;
}

}  // namespace berth

// Users' text in a CSV file that berth writes.
#pragma once

#include <string>
#include <string_view>

namespace berth {

inline bool could_start_formula(std::string_view text) {
  const auto first = text.find_first_not_of("' ");
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

// Quoted if it could be taken for several cells or for a comment. Text that a spreadsheet would run gets an apostrophe
// before it.
inline std::string csv_cell(std::string_view text) {
  std::string cell = could_start_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n |#") == std::string::npos ? cell : '"' + cell + '"';
}

inline std::string without_formula_guard(const std::string& cell) {
  return cell.starts_with('\'') && could_start_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace berth

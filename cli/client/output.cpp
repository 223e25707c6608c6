#include "cli/client/output.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/csv_cell.h"
#include "base/dates.h"
#include "base/text.h"

namespace berth::cli {
namespace {

using Cells = std::vector<std::string>;

std::string cell_text(const Json& row, const std::string& key, const Json& value) {
  // berth gives an unknown slowdown as 1, which must not look healthy.
  if (key.ends_with("slowdown") && row["slowdown_source"].text() == "unknown") return "";
  if (value.is_null() || value.as<std::string>() != nullptr) return value.text();
  if (value.is_number() &&
      (key == "time" || key == "start" || key == "end" || key == "last_sample" || key.ends_with("_at")))
    return iso_time(value.integer());
  if (const auto* real = value.as<double>()) return fmt::format("{:.3f}", *real);
  Cells parts;
  for (const Json& item : value.items()) parts.push_back(cell_text({}, "", item));
  for (const auto& [name, member] : value.members()) parts.push_back(name + '=' + cell_text({}, name, member));
  return value.is_number() || value.as<bool>() != nullptr ? value.dump() : join(parts, " ");
}

std::string with_unit(const Json& row, double value, std::string_view unit) {
  if (unit == "share") return fmt::format("{:.0f}%", 100 * value);
  if (unit == "whole") return fmt::format("{:.0f}", value);
  if (unit == "times") return fmt::format("{:.2f}×", value);
  return fmt::format("{:.2f} cores{}", value, row["demand_source"].text() == "typical" ? " (guessed)" : "");
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

void print_lines(std::vector<Cells> lines, std::string_view format, bool with_heads = true) {
  std::vector<std::size_t> widths(lines.front().size());
  for (Cells& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      std::string& cell = line[at];
      std::ranges::replace_if(cell, is_control, ' ');
      cell = printable(cell);
      if (format == "csv" && !parse_number(cell)) cell = csv_cell(cell);
      if (format != "csv" && cell.empty()) cell = "-";
      if (format != "csv" && &line == lines.data()) cell = upper(cell);
      widths[at] = std::max(widths[at], width_of(cell));
    }
  }
  for (Cells& line : std::span(lines).subspan(with_heads ? 0 : 1)) {
    for (std::size_t at = 0; format != "csv" && at + 1 < line.size(); ++at)
      line[at].append(widths[at] - width_of(line[at]), ' ');
    fmt::print("{}\n", join(line, format == "csv" ? "," : "  "));
  }
}

void add_fields(std::vector<Cells>& lines, const std::string& prefix, const Json& object) {
  for (const auto& [key, value] : object.members()) {
    if (prefix.empty() && !value.members().empty()) {
      add_fields(lines, key + '.', value);
    } else {
      lines.push_back({prefix + key, cell_text(object, key, value)});
    }
  }
}

}  // namespace

void print_line(std::string_view text, std::FILE* stream) { fmt::print(stream, "{}\n", printable(text)); }

void print_rows(const Json::Array& rows, std::string_view columns, std::string_view format, bool with_heads) {
  if (format == "json") return print_line(Json(rows).dump());
  Cells keys = split_list(columns);
  Cells units;
  for (std::string& key : keys) {
    const std::size_t colon = std::min(key.find(':'), key.size());
    units.push_back(format == "table" && colon < key.size() ? key.substr(colon + 1) : "");
    key.erase(colon);
  }
  std::vector<Cells> lines{keys};
  for (const Json& row : rows) {
    Cells& line = lines.emplace_back();
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const Json& value = row[keys[at]];
      const std::string text = cell_text(row, keys[at], value);
      line.push_back(units[at].empty() || text.empty() ? text : with_unit(row, value.number(), units[at]));
    }
  }
  print_lines(std::move(lines), format, with_heads);
}

void print_fields(const Json& object, std::string_view format) {
  if (format == "json") return print_line(object.dump());
  std::vector<Cells> lines{{"field", "value"}};
  add_fields(lines, "", object);
  print_lines(std::move(lines), format);
}

}  // namespace berth::cli

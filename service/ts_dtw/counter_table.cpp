#include "service/ts_dtw/counter_table.h"

#include <set>

#include "base/csv.h"
#include "base/csv_cell.h"
#include "base/error.h"
#include "base/text.h"
#include "models/ts_dtw/sketch.h"
#include "service/input/names.h"

namespace berth {
namespace {

enum class ColumnRole : std::uint8_t { kCounter, kClass, kNeighbour, kTime, kOutcome };

ColumnRole role_of(std::string_view heading, std::string_view time) {
  using enum ColumnRole;
  static const std::map<std::string, ColumnRole> kRoles{
      {"workload", kClass},   {"class", kClass},         {"run", kClass},
      {"beside", kNeighbour}, {"neighbour", kNeighbour}, {"neighbor", kNeighbour},
      {"time", kTime},        {"time_s", kTime},         {"timestamp", kTime},
      {"t", kTime},           {"second", kTime},         {"seconds", kTime},
      {"sample", kTime},      {"solo_s", kOutcome},      {"slowdown", kOutcome}};
  if (!time.empty() && equal_ignoring_case(heading, time)) return kTime;
  const auto found = kRoles.find(lower(heading));
  return found == kRoles.end() ? kCounter : found->second;
}

// Counters may have any name, so the header is the first line that looks most like one.
CsvReader open_counter_table(std::string_view text, std::string_view time) {
  const auto names = [](std::span<const std::string> cells) {
    return std::ranges::count_if(cells, [](const auto& cell) { return !cell.empty() && !parse_number(cell); });
  };
  const auto has_key = [&](std::span<const std::string> cells) {
    return names(cells) > 1 &&
           std::ranges::any_of(cells, [&](const auto& cell) { return role_of(cell, time) != ColumnRole::kCounter; });
  };
  const auto passes = [&](const CsvReader::HeaderTest& test) -> std::optional<CsvReader> {
    try {
      return CsvReader(text, test, "");
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  if (auto reader = passes(has_key)) return std::move(*reader);
  if (auto reader = passes([&](auto cells) { return names(cells) > 1; })) return std::move(*reader);
  return {text, [&](auto cells) { return names(cells) > 0; }, "the counters' names"};
}

// A column of notes or dates is no counter, but a stray word in a column of numbers is a mistake.
bool holds_numbers(const CsvReader& reader, std::span<const CsvRow> rows, std::size_t column) {
  constexpr int kEnoughWords = 20;
  int words = 0;
  for (std::size_t at = 0; at < rows.size() && words < kEnoughWords; ++at) {
    const std::string& cell = rows[at].cells[column];
    if (!cell.empty() && cell.find_first_not_of("0123456789., ") == std::string::npos &&
        std::ranges::count(cell, '.') < 2)
      return true;
    try {
      if (reader.number(rows[at], column)) return true;
    } catch (const Error&) {
      ++words;
    }
  }
  return false;
}

std::vector<std::string> class_names_in(const CsvReader& reader, std::span<const CsvRow> rows, std::size_t column) {
  std::vector<std::string> names;
  for (const CsvRow& row : rows) {
    names.push_back(without_guards(row.cells[column]));
    check_name(names.back(), reader.place(row, column));
  }
  return names;
}

}  // namespace

Series CounterTable::series_of(std::vector<std::size_t> rows) const {
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return counters.times[row]; });
  Series series{counters.metrics};
  for (const std::size_t row : rows) series.append(counters.times[row], counters.row(row));
  return series;
}

CounterTable read_counter_table(std::string_view text, std::string_view time, std::span<const std::string> ignore) {
  CsvReader reader = open_counter_table(text, time);
  const CsvRow& header = reader.header();
  std::vector<CsvRow> rows;
  for (CsvRow row; reader.next(row);) rows.push_back(row);
  if (rows.empty()) invalid("line {}: there are no rows below the header.", header.line);

  CounterTable table;
  std::vector<std::size_t> counter_columns;
  std::optional<std::size_t> time_column;
  std::set<std::string> seen;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const std::string name = lower(without_guards(header.cells[column]));
    if (std::ranges::any_of(ignore, [&](const auto& each) { return equal_ignoring_case(each, name); })) continue;
    if (!seen.insert(name).second) invalid("{}: two columns have this name.", reader.place(header, column));
    const ColumnRole role = role_of(name, time);
    if (role == ColumnRole::kClass && table.classes.empty()) table.classes = class_names_in(reader, rows, column);
    if (role == ColumnRole::kNeighbour) table.neighbours = class_names_in(reader, rows, column);
    if (role == ColumnRole::kTime && !time_column && holds_numbers(reader, rows, column)) time_column = column;
    if (role == ColumnRole::kCounter && holds_numbers(reader, rows, column)) {
      check_name(name, reader.place(header, column));
      counter_columns.push_back(column);
      table.counters.metrics.push_back(name);
    }
  }
  double now = 0;
  for (const CsvRow& row : rows) {
    now = time_column ? reader.number(row, *time_column).value_or(now) : now + 1;
    table.counters.times.push_back(now);
    table.lines.push_back(row.line);
    for (const std::size_t column : counter_columns) {
      const double value = reader.number(row, column).value_or(NAN);
      if (std::abs(value) > kMaxCounterValue) invalid("{}: {} is too large.", reader.place(row, column), value);
      table.counters.values.push_back(static_cast<float>(value));
    }
  }
  return table;
}

}  // namespace berth

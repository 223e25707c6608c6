#include "models/qoe/table.h"

#include "base/csv.h"
#include "base/csv_cell.h"
#include "base/dates.h"
#include "base/error.h"
#include "base/text.h"
#include "models/qoe/label.h"
#include "models/qoe/timeline.h"
#include "models/qoe/window.h"

namespace berth::qoe {
namespace {

constexpr std::size_t kMostMetrics = 256;
constexpr std::size_t kMostCells = 30'000'000;
constexpr std::size_t kCellsToTellText = 50;

using Names = std::vector<std::string>;
using Cells = std::span<const std::string>;
using Place = std::optional<std::size_t>;

Place find_column(Cells header, std::string_view name) {
  const auto is_it = [name](const std::string& cell) { return equal_ignoring_case(without_guards(cell), name); };
  const auto found = std::ranges::find_if(header, is_it);
  if (name.empty() || found == header.end()) return std::nullopt;
  if (std::any_of(found + 1, header.end(), is_it)) invalid("the column {} is there twice", quote(name));
  return found - header.begin();
}

Place find_any_column(Cells header, const Names& names) {
  for (const auto& name : names) {
    if (const Place found = find_column(header, name)) return found;
  }
  return std::nullopt;
}

std::size_t require_column(Cells header, std::string_view name, std::string_view purpose) {
  if (const Place found = find_column(header, name)) return *found;
  invalid("there is no column {} {}{}", quote(name), purpose, suggestion(name, header));
}

// Without any of `names`, it settles for any header, so that the caller can say which column is missing.
CsvReader open_table(std::string_view text, const Names& names) {
  const std::string expected = "columns that include " + quote(names.front());
  try {
    return {text, [&](Cells cells) { return find_any_column(cells, names).has_value(); }, expected};
  } catch (const Error&) {
    const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
    return {text, [&](Cells cells) { return cells.size() > 1 && std::ranges::none_of(cells, is_number); }, expected};
  }
}

float read_value(const CsvReader& reader, const CsvRow& row, std::size_t column) {
  const double value = reader.number(row, column).value_or(NAN);
  if (std::abs(value) > kLargestValue) invalid("{}: the number is too large", reader.place(row, column));
  return static_cast<float>(value);
}

std::optional<double> read_time(const CsvReader& reader, const CsvRow& row, std::size_t column) {
  if (const auto date = parse_iso_time(row.cells[column])) return date;
  try {
    return reader.number(row, column);
  } catch (const Error&) {
    invalid("{}: {} is no time; write a number, or a date like 2024-05-31T12:00:00Z", reader.place(row, column),
            quote(row.cells[column]));
  }
}

void append_row(Series& series, const CsvReader& reader, const CsvRow& row, Place time,
                std::span<const std::size_t> columns) {
  if (series.values.size() + columns.size() > kMostCells) invalid("it has more than {} values", kMostCells);
  const double previous = series.times.empty() ? 0 : series.times.back();
  series.times.push_back(time ? read_time(reader, row, *time).value_or(previous) : previous + 1);
  for (const std::size_t column : columns) series.values.push_back(read_value(reader, row, column));
}

// By its first filled cells, so that a stray word among numbers is an error rather than a column lost. It takes a copy
// of the reader, to look ahead.
std::vector<bool> text_columns(CsvReader reader) {
  const std::size_t width = reader.header().cells.size();
  std::vector<std::size_t> words(width);
  std::vector<std::size_t> numbers(width);
  for (CsvRow row; reader.next(row);) {
    for (std::size_t column = 0; column < width; ++column) {
      if (words[column] + numbers[column] == kCellsToTellText) continue;
      try {
        numbers[column] += reader.number(row, column) ? 1 : 0;
      } catch (const Error&) {
        ++words[column];
      }
    }
  }
  std::vector<bool> is_text(width);
  for (std::size_t column = 0; column < width; ++column) is_text[column] = words[column] > numbers[column];
  return is_text;
}

std::vector<std::size_t> target_columns(Cells header, const std::string& target) {
  if (const Place whole = target.empty() ? find_any_column(header, {"qoe", "mos"}) : find_column(header, target)) {
    return {*whole};
  }
  std::vector<std::size_t> columns;
  for (const auto& name : split_list(target)) columns.push_back(require_column(header, name, "for --target"));
  if (columns.empty()) invalid("no column is named qoe or mos; name the one to predict with --target COLUMN");
  return columns;
}

float read_target(const CsvReader& reader, const CsvRow& row, std::span<const std::size_t> columns) {
  if (columns.size() == 1) return read_value(reader, row, columns.front());
  std::vector<double> scores;
  for (const std::size_t column : columns) {
    const float score = read_value(reader, row, column);
    if (score < kLowestOpinionScore || score > kHighestOpinionScore) {
      invalid("{}: {} is no opinion score; several targets must each be from 1 to 5", reader.place(row, column), score);
    }
    if (!std::isnan(score)) scores.push_back(score);
  }
  return scores.empty() ? NAN : static_cast<float>(fold_opinion_scores(scores));
}

Table read_labelled(const DataFile& file, const Training& training) {
  Names signs = training.target.empty() ? Names{"qoe", "mos"} : split_list(training.target);
  signs.push_back(training.target);
  CsvReader reader = open_table(file.text, signs);
  const Names& header = reader.header().cells;
  const auto targets = target_columns(header, training.target);
  std::vector<bool> is_spoken_for(header.size());
  for (const auto& name : training.ignore) {
    const Place column = find_column(header, trim(name));
    if (column) is_spoken_for[*column] = true;
    if (!column) training.progress(fmt::format("{}: there is no column {} to ignore", file.name, quote(name)));
  }
  for (const std::size_t column : targets) is_spoken_for[column] = true;
  Place time = find_any_column(header, {"time", "time_s", "timestamp"});
  if (time && is_spoken_for[*time]) time.reset();
  if (!training.time.empty()) time = require_column(header, training.time, "for --time");
  if (time && std::ranges::count(targets, *time) > 0) invalid("--time and --target name the same column");

  Table table{.time = time ? lower(header[*time]) : ""};
  const std::vector<bool> is_text = text_columns(reader);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (is_spoken_for[column] || column == time || header[column].empty()) continue;
    if (is_text[column]) {
      training.progress(fmt::format("{}: skipped {}, which holds text", file.name, quote(header[column])));
      continue;
    }
    if (columns.size() == kMostMetrics) invalid("it has more than {} metrics; --ignore some", kMostMetrics);
    const std::string metric = without_guards(header[column]);
    columns.push_back(require_column(header, metric, ""));
    table.series.metrics.push_back(lower(metric));
  }
  for (CsvRow row; reader.next(row);) {
    append_row(table.series, reader, row, time, columns);
    table.targets.push_back(read_target(reader, row, targets));
  }
  return table;
}

}  // namespace

Table read_training_table(const DataFile& file, const Training& training) {
  return naming_file(file, [&] { return read_labelled(file, training); });
}

Series read_features(const DataFile& file, const Names& features, const std::string& time) {
  return naming_file(file, [&] {
    CsvReader reader = open_table(file.text, features);
    const Names& header = reader.header().cells;
    std::vector<std::size_t> columns;
    for (const auto& name : features) {
      const Place column = find_column(header, name);
      if (!column) invalid("there is no column {}, which the model reads", quote(name));
      columns.push_back(*column);
    }
    const Place time_column = find_column(header, time);
    Series series{.metrics = features};
    for (CsvRow row; reader.next(row);) append_row(series, reader, row, time_column, columns);
    return series;
  });
}

}  // namespace berth::qoe

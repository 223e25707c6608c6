// Encodings, the CSV reader, numbers, and the tables that are built on them.
#include "base/csv.h"

#include "base/csv_cell.h"
#include "base/encoding.h"
#include "base/text.h"
#include "models/iada/trace_csv.h"
#include "models/qoe/table.h"
#include "service/input/node_csv.h"
#include "service/matrix/matrices.h"
#include "service/ts_dtw/counter_table.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

CsvReader open_any_table(std::string_view text) {
  return {text, [](std::span<const std::string> cells) { return cells.size() > 1; }, "two columns"};
}

void check_numbers(const CsvReader& reader, const CsvRow& row, std::size_t column) {
  const auto number = unless_refused([&] { return reader.number(row, column); }).value_or(std::nullopt);
  require(!number || std::isfinite(*number), "a number is finite");
  const auto whole = unless_refused([&] { return reader.integer(row, column); }).value_or(std::nullopt);
  if (const auto plain = parse_integer(row.cells[column])) require(whole == plain, "plain digits read as they are");
}

void any_table(std::string_view input) {
  const std::string decoded = decode_text(input);
  require(is_utf8(decoded) && decoded.find('\r') == std::string::npos, "decoded text is UTF-8 with plain line ends");
  require(is_utf8(quote(input)) && quote(input).size() < 120, "quoted text is short UTF-8");
  CsvReader reader = open_any_table(input);
  std::size_t line = reader.header().line;
  for (CsvRow row; reader.next(row); line = row.line) {
    require(row.line > line && row.cells.size() == reader.header().cells.size(), "rows advance, and fit the header");
    for (std::size_t column = 0; column < row.cells.size(); ++column) check_numbers(reader, row, column);
  }
}

void written_cell(std::string_view input) {
  const std::string text(trim(input));
  if (text.find('\0') != std::string::npos || decode_text(text + '.') != text + '.') return;
  const std::string table = "name,text,end\nx," + csv_cell(text) + ",y\n";
  CsvRow row;
  require(accepted([&] { return open_any_table(table).next(row); }), "a written row is read");
  require(without_guards(row.cells[1]) == text, "a written cell reads as it was");
  require(row.cells[1].find_first_of("=+-@") != 0, "a written cell starts no formula");
}

void matrix_table(std::string_view input) {
  const MeasuredMatrix matrix = read_matrix_csv(input);
  require(matrix.slowdown.size() == matrix.classes.size() * matrix.classes.size(), "a matrix is square");
  for (const float cell : matrix.slowdown)
    require(std::isnan(cell) || (cell > 0 && cell <= kMaxSlowdown), "a slowdown is in range");
  for (const Symbol& name : matrix.classes) require(std::ranges::count(matrix.classes, name) == 1, "classes differ");
}

void fleet_table(std::string_view input) {
  for (const Provider& node : read_fleet_csv(input)) {
    require(!node.name.empty() && is_utf8(node.name), "a node has a name");
    for (const Inventory& stock : node.inventories)
      require(stock.total > 0 && stock.total <= kMaxAmount, "an inventory is in range");
  }
}

void check_series(const Series& series) {
  require(series.values.size() == series.rows() * series.metrics.size(), "a series is rectangular");
  for (const float value : series.values) require(!std::isinf(value), "a value is finite or missing");
  for (const double time : series.times) require(std::isfinite(time), "a time is finite");
}

void trace_table(std::string_view input) {
  check_series(iada::read_trace({"f", std::string(input)}, iada::Columns::kAny).series);
}

void counter_table(std::string_view input) { check_series(read_counter_table(input).counters); }

void qoe_table(std::string_view input) {
  const std::string target(take_until(input, '\n'));
  const auto table = qoe::read_training_table({"f", std::string(input)}, {.target = target});
  check_series(table.series);
  require(table.targets.size() == table.series.rows(), "each row has a target");
}

}  // namespace

void csv(std::string_view input) {
  pick(input, {any_table, written_cell, matrix_table, fleet_table, trace_table, counter_table, qoe_table});
}

}  // namespace berth::fuzz

#include "service/matrix/matrices.h"

#include <cmath>
#include <map>
#include <set>

#include "base/csv.h"
#include "base/csv_cell.h"
#include "base/error.h"
#include "base/text.h"
#include "models/matrix/completion.h"
#include "service/input/names.h"

namespace berth {
namespace {

// A title row may start with the same word, but it has no second cell.
bool is_matrix_header(std::span<const std::string> cells) {
  return cells.size() > 1 && !cells[1].empty() && equal_ignoring_case(cells.front(), "workload");
}

}  // namespace

MeasuredMatrix read_matrix_csv(std::string_view text) {
  CsvReader reader(text, is_matrix_header, "'workload', then the neighbours' classes");
  CsvRow header = reader.header();
  for (auto& cell : header.cells) cell = without_guards(cell);
  MeasuredMatrix matrix;
  std::map<std::string, std::size_t> index_of;
  const auto add_class = [&](const CsvRow& row, std::size_t column) {
    check_name(row.cells[column], reader.place(row, column));
    if (matrix.classes.size() == kMaxMatrixClasses) {
      invalid("line {}: a matrix may have at most {} classes.", row.line, kMaxMatrixClasses);
    }
    matrix.classes.emplace_back(row.cells[column]);
    return index_of[row.cells[column]] = matrix.classes.size() - 1;
  };
  for (std::size_t column = 1; column < header.cells.size(); ++column) {
    if (index_of.contains(header.cells[column]))
      invalid("{}: the class has two columns.", reader.place(header, column));
    add_class(header, column);
  }

  std::map<std::size_t, std::vector<float>> rows;
  for (CsvRow row; reader.next(row);) {
    row.cells.front() = without_guards(row.cells.front());
    auto known = index_of.find(row.cells.front());
    if (known == index_of.end()) {
      known = std::ranges::find_if(index_of,
                                   [&](const auto& entry) { return equal_ignoring_case(entry.first, row.cells[0]); });
      // People and spreadsheets restyle headers, not data, so the row's spelling is the class's.
      if (known != index_of.end() && !rows.contains(known->second))
        matrix.classes[known->second] = Symbol(row.cells[0]);
    }
    const auto [cells, is_new] = rows.try_emplace(known != index_of.end() ? known->second : add_class(row, 0));
    if (!is_new) invalid("line {}: the class {} has two rows.", row.line, quote(row.cells.front()));
    for (std::size_t column = 1; column < row.cells.size(); ++column) {
      const double value = reader.number(row, column).value_or(NAN);
      if (value < 1 / kMaxSlowdown || value > kMaxSlowdown) {
        invalid("{}: the slowdown of {} is {}; it must be positive, and at most {}.", reader.place(row, column),
                quote(row.cells.front()), value, kMaxSlowdown);
      }
      cells->second.push_back(static_cast<float>(value));
    }
  }
  if (rows.empty()) invalid("line {}: the matrix has no rows below its header.", header.line);
  const std::size_t size = matrix.classes.size();
  matrix.slowdown.assign(size * size, NAN);
  for (const auto& [index, cells] : rows) std::ranges::copy(cells, &matrix.slowdown[index * size]);
  return matrix;
}

std::string write_matrix_csv(const SlowdownMatrix& matrix) {
  std::string text = "workload";
  for (const auto& name : matrix.classes()) text += ',' + csv_cell(name.text());
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    text += '\n' + csv_cell(matrix.classes()[row].text());
    for (std::size_t column = 0; column < matrix.size(); ++column) {
      const MatrixCell& cell = matrix.cell(row, column);
      text += cell.source == CellSource::kEstimated ? "," : fmt::format(",{}", cell.slowdown);
    }
  }
  return text + '\n';
}

SlowdownMatrix with_estimates(const Symbol& node_type, const MeasuredMatrix& measured) {
  const Completion completion = complete_matrix(measured.classes.size(), measured.slowdown);
  std::vector<MatrixCell> cells(measured.slowdown.size());
  for (std::size_t at = 0; at < cells.size(); ++at) {
    cells[at] = {completion.slowdown[at], completion.uncertainty[at],
                 std::isnan(measured.slowdown[at]) ? CellSource::kEstimated : CellSource::kMeasured};
  }
  return {node_type, measured.classes, cells, measured.neighbour_vcpus};
}

}  // namespace berth

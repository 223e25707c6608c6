// Reads tables as people and spreadsheets save them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

struct CsvRow {
  std::size_t line = 0;            // In the file, from 1.
  std::vector<std::string> cells;  // Unquoted and trimmed.
};

// Reads a row at a time. Every failure is an Error that names the line.
class CsvReader {
 public:
  // Tells the header from titles and notes above it.
  using HeaderTest = std::function<bool(std::span<const std::string> cells)>;

  // `expected` describes the header, for the error when no line passes `is_header`. `text` must outlive the reader.
  CsvReader(std::string_view text, const HeaderTest& is_header, std::string_view expected);

  [[nodiscard]] const CsvRow& header() const;

  // Fills `row` with the next row that is neither blank nor a total; it has exactly as many cells as the header. False
  // at the end.
  bool next(CsvRow& row);

  // The rows that `next` has left out as totals.
  [[nodiscard]] const std::vector<std::size_t>& lines_of_totals() const { return lines_of_totals_; }

  // A cell's number; nothing if the cell is empty or says so (NA, n/a, null, -).
  [[nodiscard]] std::optional<double> number(const CsvRow& row, std::size_t column) const;
  // The same for a column of whole numbers, where 262,144 and 262.144 can only be grouped digits.
  [[nodiscard]] std::optional<std::int64_t> integer(const CsvRow& row, std::size_t column) const;

  // "line 3, column 'VCPU'"
  [[nodiscard]] std::string place(const CsvRow& row, std::size_t column) const;

 private:
  struct Cursor {
    std::size_t offset = 0;
    std::size_t line = 1;
  };
  // How the cells that leave no doubt use a point or a comma.
  struct MarkUse {
    bool decimal = false;
    bool grouping = false;
  };
  struct Notation {
    MarkUse point;
    MarkUse comma;
  };

  void find_header(const HeaderTest& is_header, std::string_view expected);
  bool try_header(Cursor start, std::string_view separators, const HeaderTest& is_header);
  void choose_columns(const HeaderTest& is_header);
  bool next_record(Cursor& cursor, CsvRow& row) const;
  [[nodiscard]] bool names_a_total(const CsvRow& row) const;
  // For a row that does. Throws Error if it is neither plainly a total nor plainly data.
  bool is_total(const CsvRow& row);
  [[nodiscard]] std::vector<double> numbers_in(CsvRow row) const;
  void drop_nameless_cells(CsvRow& row) const;
  [[nodiscard]] const Notation& notation() const;
  [[nodiscard]] bool groups_digits(char mark, bool whole, const CsvRow& row, std::size_t column) const;
  [[nodiscard]] std::string plain_number(const CsvRow& row, std::size_t column, bool whole) const;

  std::string text_;
  char separator_ = ',';
  Cursor first_row_;
  Cursor cursor_;
  Cursor summed_to_;
  std::vector<double> sums_;  // By column, of the rows before that.
  std::size_t rows_summed_ = 0;
  std::vector<std::size_t> lines_of_totals_;
  CsvRow header_;
  std::vector<std::string> written_header_;  // With its nameless columns, up to the last named one.
  std::vector<std::size_t> columns_;         // Where each cell of `header_` is in `written_header_`.
  bool numbered_rows_ = false;
  mutable std::optional<Notation> notation_;  // Learned when a number first needs it.
};

}  // namespace berth

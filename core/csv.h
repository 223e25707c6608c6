// Reads tables as people and spreadsheets save them.
#pragma once

#include <cstddef>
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

  // Fills `row` with the next row that is not blank; it has exactly as many cells as the header. False at the end.
  bool next(CsvRow& row);

  // A cell's number; nothing if the cell is empty or says so (NA, n/a, null, -).
  [[nodiscard]] std::optional<double> number(const CsvRow& row, std::size_t column) const;
  // The same for a column of whole numbers, where 262,144 and 262.144 can only be grouped digits.
  [[nodiscard]] std::optional<std::int64_t> integer(const CsvRow& row, std::size_t column) const;

  // "line 3, column 'VCPU'"
  [[nodiscard]] std::string place(const CsvRow& row, std::size_t column) const;
};

}  // namespace berth

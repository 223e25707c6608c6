// Numbers in a table's cells, in whichever notation the file uses.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::size_t kMaxNumberBytes = 400;

bool means_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 11> kWords{"",     "na", "n/a", "#n/a",   "nan",   "null",
                                                    "none", "-",  "\\n", "\u2013", "\u2014"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return equal_ignoring_case(cell, word); });
}

bool is_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

// Whether `digits` is like 1,234,567, or like 12,34,567 as written in India.
bool is_grouped(std::string_view digits, char mark) {
  const auto groups = split(digits, mark);
  if (groups.size() < 2 || !std::ranges::all_of(groups, is_digits)) return false;
  if (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0' || groups.back().size() != 3) return false;
  return std::all_of(groups.begin() + 1, groups.end(),
                     [&](std::string_view group) { return group.size() == 3 || (group.size() == 2 && mark == ','); });
}

// A number as written, with what its own shape says about its marks.
struct Numeral {
  std::string text;
  char decimal = 0;
  char grouping = 0;
  char doubtful = 0;  // The mark in 1,234 or 1.234, which could be either.
};

std::optional<Numeral> read_numeral(std::string_view cell) {
  if (cell.size() > kMaxNumberBytes) return std::nullopt;
  if (cell.starts_with('\'')) cell.remove_prefix(1);  // A spreadsheet's mark for a number kept as text.
  Numeral numeral{.text = std::string(cell)};
  std::string& text = numeral.text;
  if (constexpr std::string_view kMinus = "\u2212"; text.starts_with(kMinus)) text.replace(0, kMinus.size(), "-");
  constexpr std::string_view kApostrophe = "\u2019";
  for (auto at = text.find(kApostrophe); at != std::string_view::npos; at = text.find(kApostrophe, at)) {
    text.replace(at, kApostrophe.size(), "'");
  }

  std::string_view digits = text;
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  const auto exponent = digits.find_first_of("eE");
  if (exponent != std::string_view::npos && !parse_integer(digits.substr(exponent + 1))) return std::nullopt;
  digits = digits.substr(0, exponent);

  if (const auto last = digits.find_last_of(".,");
      last != std::string_view::npos && digits.find(digits[last]) == last) {
    if (!is_digits(digits.substr(last + 1))) return std::nullopt;
    const bool doubtful = exponent == std::string_view::npos && is_grouped(digits, digits[last]);
    (doubtful ? numeral.doubtful : numeral.decimal) = digits[last];
    digits = digits.substr(0, last);
  }
  if (is_digits(digits)) return numeral;
  for (const char mark : {',', '.', ' ', '\'', '_'}) {
    if (is_grouped(digits, mark)) numeral.grouping = mark;
  }
  if (numeral.grouping == 0) return std::nullopt;
  return numeral;
}

}  // namespace

const CsvReader::Notation& CsvReader::notation() const {
  if (notation_) return *notation_;
  Notation found;
  CsvRow row;
  // A bad row ends the survey, and `next` refuses it in its turn. Thrown from here, it would have a caller that
  // forgives bad cells start the survey again for each of them.
  const auto next_sound_record = [&](Cursor& cursor) {
    try {
      return next_record(cursor, row);
    } catch (const Error&) {
      return false;
    }
  };
  for (Cursor cursor = first_row_; next_sound_record(cursor);) {
    for (const std::string& cell : row.cells) {
      const auto numeral = cell.find_first_of(".,") == std::string_view::npos ? std::nullopt : read_numeral(cell);
      if (!numeral) continue;
      found.point.decimal |= numeral->decimal == '.';
      found.point.grouping |= numeral->grouping == '.';
      found.comma.decimal |= numeral->decimal == ',';
      found.comma.grouping |= numeral->grouping == ',';
    }
  }
  return notation_.emplace(found);
}

// Settles 1,234 or 1.234 by the rest of the file, or refuses to guess.
bool CsvReader::groups_digits(char mark, bool whole, const CsvRow& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  if (whole && !cell.ends_with("000")) return true;
  const auto& [point, comma] = notation();
  if (mark == '.') {
    if (point.decimal && !(whole && point.grouping)) return false;
    // An IP address looks like grouping by points too, so that alone proves nothing.
    if (comma.decimal && (whole || point.grouping)) return true;
    if (!whole && !comma.decimal) return false;
  } else {
    if (comma.decimal != comma.grouping) return comma.grouping;
    if (!comma.decimal && separator_ == ',' && (whole || point.decimal)) return true;
    // Spreadsheets separate by semicolons where the comma is the decimal mark.
    if (!comma.decimal && separator_ == ';' && !whole && !point.decimal) return false;
  }
  const auto at = cell.find(mark);
  const std::string units = cell.substr(0, at);
  invalid("{}: {} could have decimals or grouped digits; write {} or {}", place(row, column), quote(cell),
          whole ? units : cell + "0", units + cell.substr(at + 1));
}

// The cell as C would write it, or empty if it is no number.
std::string CsvReader::plain_number(const CsvRow& row, std::size_t column, bool whole) const {
  auto numeral = read_numeral(row.cells[column]);
  if (!numeral) return {};
  if (numeral->doubtful != 0 && groups_digits(numeral->doubtful, whole, row, column)) {
    numeral->grouping = numeral->doubtful;
  }
  std::erase(numeral->text, numeral->grouping);
  std::ranges::replace(numeral->text, ',', '.');
  return std::move(numeral->text);
}

std::optional<double> CsvReader::number(const CsvRow& row, std::size_t column) const {
  const std::string& cell = row.cells.at(column);
  if (means_missing(cell)) return std::nullopt;
  if (const auto value = parse_number(plain_number(row, column, false))) return value;
  invalid("{}: {} is not a number; write one like 1.25, with no unit", place(row, column), quote(cell));
}

std::optional<std::int64_t> CsvReader::integer(const CsvRow& row, std::size_t column) const {
  const std::string& cell = row.cells.at(column);
  if (const auto value = parse_integer(cell)) return value;
  if (means_missing(cell)) return std::nullopt;
  const std::string plain = plain_number(row, column, true);
  if (const auto value = parse_integer(plain)) return value;
  constexpr double kExactBelow = 0x1p53;
  const auto value = parse_number(plain);
  if (!value || *value != std::trunc(*value)) {
    invalid("{}: {} is not a whole number; write one like 4096, with no unit", place(row, column), quote(cell));
  }
  if (std::abs(*value) >= kExactBelow) invalid("{}: {} is too large", place(row, column), quote(cell));
  return static_cast<std::int64_t>(*value);
}

}  // namespace berth

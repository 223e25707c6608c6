#include "base/csv.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/csv_record.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

// The search for the header is bounded, since it reads each line once for each separator.
constexpr std::size_t kMaxLinesAboveHeader = 200;
constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20U;
constexpr std::string_view kSeparators = ",;\t|";
constexpr auto kNowhere = std::string_view::npos;

using Flaw = CsvRecord::Flaw;

void refuse_flaw(Flaw flaw, std::size_t line) {
  if (flaw == Flaw::kTooWide) invalid("line {}: more than {} columns", line, kMaxCsvColumns);
  if (flaw == Flaw::kUnclosedQuote) invalid("line {}: a quote is never closed", line);
  if (flaw == Flaw::kTextAfterQuote) {
    invalid("line {}: a quote is not closed at the end of its cell; write a quote inside a cell as \"\"", line);
  }
}

std::string_view line_at(std::string_view text, std::size_t offset) {
  return text.substr(offset, text.find('\n', offset) - offset);
}

bool is_filled(const std::string& cell) { return !cell.empty(); }

bool is_row_number(const std::string& cell) { return parse_integer(cell).value_or(-1) >= 0; }

std::size_t leading_empty_cells(const std::vector<std::string>& cells) {
  return std::ranges::find_if(cells, is_filled) - cells.begin();
}

void drop_trailing_empty_cells(std::vector<std::string>& cells, std::size_t keep) {
  while (cells.size() > keep && cells.back().empty()) cells.pop_back();
}

// A lone "#" heads a column of row numbers, and "#N/A" is a spreadsheet's missing value.
bool is_comment(std::string_view line) {
  return line.starts_with('#') && !line.starts_with("#N/A") && kSeparators.find(line.substr(1, 1)) == kNowhere;
}

// The lines that Markdown and database shells draw around a table.
bool is_ruler(std::string_view line) {
  return line == "```" || (line.find_first_not_of("-+|: ") == kNowhere && line.find("---") != kNowhere);
}

// The separator that Excel's `sep=;` line names, or nothing.
std::string_view declared_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  return equal_ignoring_case(line.substr(0, 4), "sep=") ? line.substr(4, 1) : std::string_view{};
}

}  // namespace

CsvReader::CsvReader(std::string_view text, const HeaderTest& is_header, std::string_view expected)
    : text_(decode_text(text)) {
  if (const auto nul = text_.find('\0'); nul != kNowhere) {
    invalid("line {}: this is not text; save the table as CSV",
            1 + std::ranges::count(std::string_view(text_).substr(0, nul), '\n'));
  }
  find_header(is_header, expected);
  choose_columns(is_header);
  cursor_ = summed_to_ = first_row_;
}

const CsvRow& CsvReader::header() const { return header_; }

void CsvReader::find_header(const HeaderTest& is_header, std::string_view expected) {
  std::string_view separators = kSeparators;
  std::vector<Cursor> passed_over;
  for (Cursor at; at.offset < text_.size() && passed_over.size() < kMaxLinesAboveHeader; ++at.line) {
    const std::string_view line = line_at(text_, at.offset);
    if (const auto declared = declared_separator(line); !declared.empty()) {
      separators = declared;
    } else if (line.find_first_not_of(",;\t| ") != kNowhere) {
      if (!is_comment(trim(line)) && try_header(at, separators, is_header)) return;
      passed_over.push_back(at);
    }
    at.offset += line.size() + 1;
  }
  if (passed_over.empty()) invalid("line 1: the table is empty; expected {}", expected);
  // NumPy and gnuplot write the header as a comment.
  for (const Cursor at : passed_over) {
    if (text_[at.offset] == '#' && try_header({at.offset + 1, at.line}, separators, is_header)) return;
  }
  const Cursor first = passed_over.front();
  invalid("line {}: no header at or below {}; expected {}", first.line, quote(line_at(text_, first.offset)), expected);
}

// Of the separators that make this line a header, the one that gives the most columns wins.
bool CsvReader::try_header(Cursor start, std::string_view separators, const HeaderTest& is_header) {
  const std::string_view window = std::string_view(text_).substr(start.offset, kMaxHeaderBytes);
  std::vector<std::string> cells;
  for (const char separator : separators) {
    const auto [flaw, bytes, lines] = split_record(window, separator, cells);
    if (flaw == Flaw::kTooWide) refuse_flaw(flaw, start.line);
    if (flaw != Flaw::kNone) continue;
    if (bytes == kMaxHeaderBytes) invalid("line {}: too long for a header", start.line);
    drop_trailing_empty_cells(cells, 0);
    if (cells.size() <= written_header_.size()) continue;
    const std::span<const std::string> all(cells);
    const std::size_t margin = leading_empty_cells(cells);
    if (!is_header(all.subspan(margin)) && (margin == 0 || !is_header(all.subspan(margin - 1)))) continue;
    written_header_ = cells;
    separator_ = separator;
    header_.line = start.line;
    first_row_ = {start.offset + bytes, start.line + lines};
  }
  return !written_header_.empty();
}

// Nameless columns are spacing, but the one before the first name may hold row numbers or a matrix's row names.
void CsvReader::choose_columns(const HeaderTest& is_header) {
  if (const std::size_t margin = leading_empty_cells(written_header_); margin > 0) {
    Cursor cursor = first_row_;
    CsvRow first;
    const std::span<const std::string> all(written_header_);
    const std::string corner = next_record(cursor, first) ? first.cells[margin - 1] : "";
    const bool needs_corner = !is_header(all.subspan(margin));
    numbered_rows_ = !needs_corner && (corner == "0" || corner == "1");
    if (needs_corner || (!corner.empty() && !numbered_rows_ && is_header(all.subspan(margin - 1)))) {
      columns_.push_back(margin - 1);
    }
  }
  for (std::size_t i = 0; i < written_header_.size(); ++i) {
    if (is_filled(written_header_[i])) columns_.push_back(i);
  }
  for (const std::size_t column : columns_) header_.cells.push_back(written_header_[column]);
}

bool CsvReader::next_record(Cursor& cursor, CsvRow& row) const {
  const std::size_t width = written_header_.size();
  while (cursor.offset < text_.size()) {
    const std::string_view written = line_at(text_, cursor.offset);
    const std::string_view line = trim(written);
    const bool comment = is_comment(line);
    const bool could_be_row =
        comment && line[1] != ' ' && line[1] != '#' && std::cmp_equal(std::ranges::count(line, separator_) + 1, width);
    if (could_be_row) {
      invalid("line {}: {} could be a row or a comment; quote its first cell, or put a space after the #", cursor.line,
              quote(line));
    }
    if (line.empty() || line == "#" || comment || is_ruler(line)) {
      cursor = {cursor.offset + written.size() + 1, cursor.line + 1};
      continue;
    }
    const auto [flaw, bytes, lines] =
        split_record(std::string_view(text_).substr(cursor.offset), separator_, row.cells);
    row.line = cursor.line;
    refuse_flaw(flaw, row.line);
    cursor = {cursor.offset + bytes, cursor.line + lines};
    drop_trailing_empty_cells(row.cells, width);
    // Joined files repeat their header.
    if (std::ranges::none_of(row.cells, is_filled) || (width > 1 && row.cells == written_header_)) continue;
    if (names_a_total(row)) row.cells.resize(std::max(row.cells.size(), width));
    if (row.cells.size() == width) return true;
    invalid("line {}: {} cells, but the header on line {} has {}; {}", row.line, row.cells.size(), header_.line, width,
            row.cells.size() < width ? "give every column a cell, even an empty one, or start a note with '# '"
                                     : fmt::format("put quotes around a cell that holds {}", quote({&separator_, 1})));
  }
  return false;
}

void CsvReader::drop_nameless_cells(CsvRow& row) const {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (i == columns_[kept]) {
      std::swap(row.cells[kept++], row.cells[i]);
    } else if (is_filled(row.cells[i]) && !(numbered_rows_ && kept == 0 && is_row_number(row.cells[i]))) {
      invalid("line {}: {} is in column {}, which has no name on line {}; name the column or remove it", row.line,
              quote(row.cells[i]), i + 1, header_.line);
    }
  }
  row.cells.resize(kept);
}

bool CsvReader::next(CsvRow& row) {
  do {
    if (!next_record(cursor_, row)) return false;
  } while (names_a_total(row) && is_total(row));
  if (columns_.size() < written_header_.size()) drop_nameless_cells(row);
  return true;
}

std::string CsvReader::place(const CsvRow& row, std::size_t column) const {
  return fmt::format("line {}, column {}", row.line, quote(header_.cells.at(column)));
}

}  // namespace berth

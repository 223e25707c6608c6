// A spreadsheet's rows of sums, which are known by their label and by their numbers.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

std::string_view label_of(const CsvRow& row) {
  const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
  return first != row.cells.end() ? std::string_view(*first) : "";
}

bool names_a_subtotal(std::string_view label) {
  constexpr std::string_view kBefore = "subtotal ";
  constexpr std::string_view kAfter = " total";
  return equal_ignoring_case(label.substr(0, kBefore.size()), kBefore) || equal_ignoring_case(label, trim(kBefore)) ||
         (label.size() > kAfter.size() && equal_ignoring_case(label.substr(label.size() - kAfter.size()), kAfter));
}

}  // namespace

// Unless the label also heads a column, as a class does in a matrix.
bool CsvReader::names_a_total(const CsvRow& row) const {
  constexpr std::array<std::string_view, 4> kLabels{"total", "total:", "totals", "sum"};
  const std::string_view label = label_of(row);
  const auto is_label = [label](std::string_view each) { return equal_ignoring_case(label, each); };
  return (std::ranges::any_of(kLabels, is_label) || names_a_subtotal(label)) &&
         std::ranges::count(written_header_, label) == 0;
}

// NaN for a cell that holds none.
std::vector<double> CsvReader::numbers_in(CsvRow row) const {
  std::vector<double> numbers;
  for (std::size_t at = 0; at < columns_.size(); ++at) row.cells[at] = row.cells[columns_[at]];
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const std::string& cell = row.cells[at];
    const bool may_be_one = !cell.empty() && cell.find_first_not_of("0123456789.,'+- ") == std::string::npos;
    try {
      numbers.push_back(may_be_one ? number(row, at).value_or(NAN) : NAN);
    } catch (const Error&) {
      numbers.push_back(NAN);
    }
  }
  return numbers;
}

bool CsvReader::is_total(const CsvRow& row) {
  sums_.resize(columns_.size());
  std::vector<double> since_last(columns_.size());
  for (CsvRow above; next_record(summed_to_, above) && above.line < row.line; ++rows_summed_) {
    const std::vector<double> numbers = numbers_in(above);
    for (std::size_t at = 0; at < numbers.size(); ++at) since_last[at] += std::isnan(numbers[at]) ? 0 : numbers[at];
  }
  const std::vector<double> stated = numbers_in(row);
  int filled = 0;
  int agreeing = 0;
  for (std::size_t at = 0; at < stated.size(); ++at) {
    sums_[at] += since_last[at];
    const auto agrees = [&](double sum) { return std::abs(sum - stated[at]) <= 1e-3 * std::abs(sum); };
    filled += std::isnan(stated[at]) ? 0 : 1;
    agreeing += agrees(sums_[at]) || agrees(since_last[at]) ? 1 : 0;
  }
  const std::string_view label = label_of(row);
  const bool is_last = text_.find_first_not_of(",;\t| \n", cursor_.offset) == std::string::npos;
  const bool is_likely = names_a_subtotal(label) || (is_last && label != lower(label));
  // A host may be called `sum`. Its row may well equal the only one above it, and has other words in it, such as a
  // zone.
  const auto words = std::ranges::count_if(row.cells, [](const std::string& cell) { return !cell.empty(); }) - filled;
  const bool is_a_name = !names_a_subtotal(label) && label == lower(label) && (rows_summed_ < 2 || words > 1);
  // A column of ratios or of times may hold an average, or nonsense.
  if (!is_a_name && (filled > 0 ? 2 * agreeing >= filled : is_likely)) {
    lines_of_totals_.push_back(row.line);
    return true;
  }
  if (!is_likely) {
    ++rows_summed_;
    for (std::size_t at = 0; at < stated.size(); ++at) sums_[at] += std::isnan(stated[at]) ? 0 : stated[at];
    return false;
  }
  invalid("line {}: {} looks like a row of sums, but the rows above do not add up to it; remove it, or rename it",
          row.line, quote(label));
}

}  // namespace berth

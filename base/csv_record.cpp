#include "base/csv_record.h"

#include <csv.h>

#include <memory>
#include <utility>

#include "base/text.h"

namespace berth {
namespace {

constexpr unsigned char kStrictCsv = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;

struct CellCollector {
  static void add(void* bytes, std::size_t size, void* context) {
    auto& self = *static_cast<CellCollector*>(context);
    std::string_view cell = trim({static_cast<const char*>(bytes), size});
    // ="0012" is how exports keep Excel from reformatting a cell.
    if (std::exchange(self.has_bare_quote, false) && cell.size() > 2 && cell.starts_with("=\"") && cell.ends_with('"'))
      cell = trim(cell.substr(2, cell.size() - 3));
    // A spreadsheet may pad a row with empty cells far beyond the limit.
    if (self.cells->size() < kMaxCsvColumns) {
      self.cells->emplace_back(cell);
    } else if (!cell.empty()) {
      self.is_too_wide = true;
    }
  }
  static void end(int /*terminator*/, void* context) { static_cast<CellCollector*>(context)->has_ended = true; }

  std::vector<std::string>* cells;
  bool has_bare_quote = false;
  bool is_too_wide = false;
  bool has_ended = false;
};

// False if text follows a closing quote. Strict libcsv also stops at the quote of an unquoted `19" rack`, which is
// fine.
bool feed(csv_parser& parser, std::string_view line, CellCollector& collector) {
  const auto parse = [&](std::size_t size) {
    line.remove_prefix(csv_parse(&parser, line.data(), size, CellCollector::add, CellCollector::end, &collector));
  };
  for (parse(line.size()); !line.empty(); parse(line.size())) {
    if (csv_error(&parser) != CSV_EPARSE) throw std::bad_alloc();
    if (parser.quoted != 0) return false;
    collector.has_bare_quote = true;
    csv_set_opts(&parser, 0);
    parse(1);
    csv_set_opts(&parser, kStrictCsv);
  }
  return true;
}

}  // namespace

CsvRecord split_record(std::string_view text, char separator, std::vector<std::string>& cells) {
  csv_parser parser{};
  csv_init(&parser, kStrictCsv);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);
  cells.clear();
  CellCollector collector{&cells};
  CsvRecord record;
  while (!collector.has_ended && record.bytes < text.size()) {
    const std::size_t end = std::min(text.find('\n', record.bytes), text.size() - 1) + 1;
    csv_set_blk_size(&parser, end);  // Its own steps of 128 bytes would make a long cell quadratic.
    if (!feed(parser, text.substr(record.bytes, end - record.bytes), collector))
      return {CsvRecord::Flaw::kTextAfterQuote};
    record.bytes = end;
    ++record.lines;
  }
  if (csv_fini(&parser, CellCollector::add, nullptr, &collector) != 0) return {CsvRecord::Flaw::kUnclosedQuote};
  return collector.is_too_wide ? CsvRecord{CsvRecord::Flaw::kTooWide} : record;
}

}  // namespace berth

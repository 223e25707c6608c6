// What the tables of nodes and of workloads have in common: a name, and a column for each resource class.
#pragma once

#include "base/csv.h"
#include "base/symbol.h"
#include "base/uuid.h"
#include "service/input/exports.h"

namespace berth {

// In one upload. A cell of two bytes becomes a value of about sixty.
inline constexpr std::size_t kMaxTableValues = 2'000'000;

struct TableColumn {
  std::string key;   // In lower case.
  std::string word;  // As `heading_word`, or berth's own word for it.
  Symbol resource;   // If it is one.
  double unit = 1;   // One of the column's, in the resource's.
};

// How a table was read, for the reply.
struct TableReport {
  std::vector<std::pair<std::string, std::string>> columns;  // Each heading that counts, and what it was taken for.
  std::vector<std::string> warnings;
};

struct ResourceTable {
  CsvReader reader;
  std::vector<TableColumn> columns;  // One that an export has and berth passes over has no word.
  const Export* source = nullptr;

  // Names each row that was left out as a total, once all have been read.
  void report_totals(TableReport& report) const;
};

// In lower case, with `_` between its words: "Memory (GB)" gives memory_gb.
std::string heading_word(std::string_view heading);
void use_own_words(std::span<std::string> words, std::span<const Synonyms> synonyms);

// By its own name, or by one such as ram. Empty if it is none.
Symbol resource_called(const std::string& word);

// These throw Error, naming the line and column.
// `bytes` are CSV or a workbook. Of a workbook it reads `sheet`, or else the one sheet that holds such a table.
ResourceTable open_table(std::string_view bytes, TableOf kind, std::string_view sheet = {});
void require_resource_column(const ResourceTable& table);
// Nothing for an empty cell.
std::optional<std::int64_t> read_amount_cell(const CsvReader& reader, const CsvRow& row, std::size_t column,
                                             const TableColumn& written);
bool read_boolean_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);
Uuid read_uuid_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);

// In upper case.
std::vector<std::string> split_traits(std::string_view cell);

}  // namespace berth

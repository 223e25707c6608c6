// What the tables of nodes and of workloads have in common: a name, and a column for each resource class.
#pragma once

#include "base/csv.h"
#include "base/symbol.h"
#include "base/uuid.h"

namespace berth {

// In one upload. A cell of two bytes becomes a value of about sixty.
inline constexpr std::size_t kMaxTableValues = 2'000'000;

struct TableColumn {
  std::string key;   // In lower case.
  std::string word;  // As `heading_word`, or berth's own word for it.
  Symbol resource;   // If it is one.
  double unit = 1;   // One of the column's, in the resource's.
};

// Other words for a column, between spaces. They count only where no column has berth's own.
struct Synonyms {
  std::string_view word;
  std::string_view others;
};

// In lower case, with `_` between its words: "Memory (GB)" gives memory_gb.
std::string heading_word(std::string_view heading);
void use_own_words(std::span<std::string> words, std::span<const Synonyms> synonyms);

// By its own name, or by one such as ram. Empty if it is none.
Symbol resource_called(const std::string& word);

// A CsvReader's test for the header.
bool has_name_column(std::span<const Synonyms> synonyms, std::span<const std::string> cells);

// These throw Error, naming the line and column.
std::vector<TableColumn> read_table_columns(const CsvReader& reader, std::span<const Synonyms> synonyms);
void require_resource_column(const CsvReader& reader, std::span<const TableColumn> columns);
// Nothing for an empty cell.
std::optional<std::int64_t> read_amount_cell(const CsvReader& reader, const CsvRow& row, std::size_t column,
                                             const TableColumn& written);
bool read_boolean_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);
Uuid read_uuid_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);

// In upper case.
std::vector<std::string> split_traits(std::string_view cell);

}  // namespace berth

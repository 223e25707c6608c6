// What the tables of nodes and of workloads have in common: a name, and a column for each resource class.
#pragma once

#include "base/csv.h"
#include "base/symbol.h"
#include "base/uuid.h"

namespace berth {

// In one upload. A cell of two bytes becomes a value of about sixty.
inline constexpr std::size_t kMaxTableValues = 2'000'000;

struct TableColumn {
  std::string key;  // In lower case.
  Symbol resource;  // If it is one.
};

// A CsvReader's test for the header.
bool has_name_column(std::span<const std::string> cells);

// These throw Error, naming the line and column.
std::vector<TableColumn> read_table_columns(const CsvReader& reader);
// Nothing for an empty cell.
std::optional<std::int64_t> read_amount_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);
bool read_boolean_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);
Uuid read_uuid_cell(const CsvReader& reader, const CsvRow& row, std::size_t column);

// In upper case.
std::vector<std::string> split_traits(std::string_view cell);

}  // namespace berth

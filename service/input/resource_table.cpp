#include "service/input/resource_table.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "service/input/names.h"

namespace berth {
namespace {

constexpr std::size_t kMaxTableColumns = 256;

}  // namespace

bool has_name_column(std::span<const std::string> cells) {
  return cells.size() > 1 &&
         std::ranges::any_of(cells, [](const auto& cell) { return equal_ignoring_case(cell, "name"); });
}

std::vector<TableColumn> read_table_columns(const CsvReader& reader) {
  const CsvRow& header = reader.header();
  if (header.cells.size() > kMaxTableColumns)
    invalid("line {}: there may be at most {} columns.", header.line, kMaxTableColumns);
  std::vector<TableColumn> columns;
  std::set<std::string> seen;
  for (std::size_t at = 0; at < header.cells.size(); ++at) {
    check_name(header.cells[at], reader.place(header, at));
    std::string name = upper(header.cells[at]);
    std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
    if (!seen.insert(name).second) invalid("{}: the column is there twice.", reader.place(header, at));
    const bool is_resource = is_standard_name(NameKind::kResourceClass, name) || is_custom_name(name);
    columns.push_back({lower(header.cells[at]), is_resource ? Symbol(name) : Symbol()});
  }
  if (std::ranges::all_of(columns, [](const auto& column) { return column.resource.empty(); })) {
    invalid("line {}: no column is a resource class, such as VCPU or MEMORY_MB.", header.line);
  }
  return columns;
}

std::optional<std::int64_t> read_amount_cell(const CsvReader& reader, const CsvRow& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  if (cell.empty() || cell == "-") return std::nullopt;
  const auto amount = reader.integer(row, column);
  if (!amount) invalid("{}: {} is no amount; leave the cell empty for none.", reader.place(row, column), quote(cell));
  if (*amount < 1 || *amount > kMaxAmount) {
    invalid("{}: {} is not a whole number from 1 to {}; leave the cell empty for none.", reader.place(row, column),
            *amount, kMaxAmount);
  }
  return amount;
}

bool read_boolean_cell(const CsvReader& reader, const CsvRow& row, std::size_t column) {
  const auto value = parse_boolean(row.cells[column]);
  if (!value) invalid("{}: {} is neither true nor false.", reader.place(row, column), quote(row.cells[column]));
  return *value;
}

Uuid read_uuid_cell(const CsvReader& reader, const CsvRow& row, std::size_t column) {
  const auto uuid = Uuid::parse(row.cells[column]);
  if (!uuid) invalid("{}: {} is not a UUID.", reader.place(row, column), quote(row.cells[column]));
  return *uuid;
}

std::vector<std::string> split_traits(std::string_view cell) { return split_list(upper(cell), " ,;|\n"); }

}  // namespace berth

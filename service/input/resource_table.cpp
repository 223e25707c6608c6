#include "service/input/resource_table.h"

#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "core/standard_names.h"
#include "service/input/names.h"

namespace berth {
namespace {

constexpr std::size_t kMaxTableColumns = 256;

constexpr std::array<Synonyms, 2> kCommonHeadings{
    {{"zone", "availability_zone az"}, {"vcpu", "vcpus cpus cpu cpu_count num_cpus cpu_cores cores"}}};

// Such as ram_gb or disk_tib. Hypervisors count in powers of two, whatever they write.
void read_sized_heading(TableColumn& column) {
  static const std::map<std::string, double, std::less<>> kMegabytes{
      {"mb", 1}, {"mib", 1}, {"gb", 1 << 10}, {"gib", 1 << 10}, {"tb", 1 << 20}, {"tib", 1 << 20}};
  const std::size_t gap = column.word.rfind('_');
  const auto unit = kMegabytes.find(std::string_view(column.word).substr(gap + 1));
  if (gap == std::string::npos || unit == kMegabytes.end()) return;
  column.resource = resource_called(column.word.substr(0, gap));
  if (column.resource != kMemoryMb && column.resource != kDiskGb) column.resource = {};
  column.unit = column.resource == kDiskGb ? unit->second / 1024 : unit->second;
}

std::vector<std::string> heading_words(std::span<const std::string> cells, std::span<const Synonyms> synonyms) {
  std::vector<std::string> words;
  std::ranges::transform(cells, std::back_inserter(words), heading_word);
  use_own_words(words, synonyms);
  use_own_words(words, kCommonHeadings);
  return words;
}

}  // namespace

std::string heading_word(std::string_view heading) { return join(split_list(lower(heading), " -_()[]%"), "_"); }

void use_own_words(std::span<std::string> words, std::span<const Synonyms> synonyms) {
  for (const auto& [own, others] : synonyms) {
    for (const std::string_view other : split(others, ' ')) {
      const auto found = std::ranges::find(words, other);
      if (found != words.end() && std::ranges::count(words, own) == 0) *found = own;
    }
  }
}

Symbol resource_called(const std::string& word) {
  if (word == "cpu" || word == "cpus" || word == "vcpus") return kVcpu;
  if (word == "memory" || word == "ram" || word == "mem") return kMemoryMb;
  if (word == "disk" || word == "storage" || word == "local") return kDiskGb;
  const std::string name = upper(word);
  return is_standard_name(NameKind::kResourceClass, name) || is_custom_name(name) ? Symbol(name) : Symbol();
}

bool has_name_column(std::span<const Synonyms> synonyms, std::span<const std::string> cells) {
  return cells.size() > 1 && std::ranges::count(heading_words(cells, synonyms), "name") > 0;
}

std::vector<TableColumn> read_table_columns(const CsvReader& reader, std::span<const Synonyms> synonyms) {
  const CsvRow& header = reader.header();
  if (header.cells.size() > kMaxTableColumns)
    invalid("line {}: there may be at most {} columns.", header.line, kMaxTableColumns);
  const std::vector<std::string> words = heading_words(header.cells, synonyms);
  std::vector<TableColumn> columns;
  std::set<std::string> seen;
  for (std::size_t at = 0; at < header.cells.size(); ++at) {
    check_name(header.cells[at], reader.place(header, at));
    std::string name = upper(header.cells[at]);
    std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
    if (!seen.insert(name).second) invalid("{}: the column is there twice.", reader.place(header, at));
    if (!is_custom_name(name)) name = upper(words[at]);
    const bool is_resource = (is_standard_name(NameKind::kResourceClass, name) || is_custom_name(name)) &&
                             !name.ends_with("_ALLOCATION_RATIO");
    columns.push_back({lower(header.cells[at]), words[at], is_resource ? Symbol(name) : Symbol()});
  }
  for (TableColumn& column : columns) {
    TableColumn sized = column;
    if (column.resource.empty()) read_sized_heading(sized);
    if (std::ranges::count(columns, sized.resource, &TableColumn::resource) == 0) column = sized;
  }
  return columns;
}

void require_resource_column(const CsvReader& reader, std::span<const TableColumn> columns) {
  if (std::ranges::all_of(columns, [](const auto& column) { return column.resource.empty(); }))
    invalid("line {}: no column is a resource class, such as VCPU or MEMORY_MB.", reader.header().line);
}

std::optional<std::int64_t> read_amount_cell(const CsvReader& reader, const CsvRow& row, std::size_t column,
                                             const TableColumn& written) {
  const std::string& cell = row.cells[column];
  if (cell.empty() || cell == "-") return std::nullopt;
  std::optional<std::int64_t> amount;
  if (written.unit == 1) {
    amount = reader.integer(row, column);
  } else if (const auto size = reader.number(row, column)) {
    amount = std::llround(std::clamp(*size * written.unit, -1e15, 1e15));
  }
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

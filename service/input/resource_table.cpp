#include "service/input/resource_table.h"

#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/workbook.h"
#include "core/standard_names.h"
#include "service/input/names.h"

namespace berth {
namespace {

constexpr std::size_t kMaxTableColumns = 256;

constexpr std::array<Synonyms, 3> kNodeHeadings{
    {{"name", "hypervisor_hostname hostname host_name host node hypervisor"},
     {"reserved_memory_mb", "reserved_host_memory_mb"},
     {"reserved_vcpu", "reserved_host_cpus"}}};
constexpr std::array<Synonyms, 3> kWorkloadHeadings{
    {{"name", "vm vm_name instance instance_name display_name workload"},
     {"node", "host hypervisor hypervisor_hostname hostname host_name"},
     {"project", "project_id tenant tenant_id"}}};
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

bool is_added_to_exports(const std::string& word) {
  static const auto kOwn = split_list(
      "zone type traits enabled disabled class project pinned required priority preemptible max_slowdown min_qoe group "
      "group_policy group_scope sticky preferred",
      " ");
  return std::ranges::count(kOwn, word) > 0 || word.starts_with("property:") || word.ends_with("_allocation_ratio");
}

// berth's word for each column of that export, or none; nothing at all if the table is not that export.
std::vector<std::string> words_as(const Export& source, std::span<const std::string> written) {
  std::vector<std::string> words(written.size());
  for (std::size_t at = 0; at < source.columns.size(); ++at) {
    const auto found = std::ranges::find_first_of(written, split(source.columns[at].others, ' '));
    if (found != written.end()) {
      words[found - written.begin()] = source.columns[at].word;
    } else if (at < source.required) {
      return {};
    }
  }
  return words;
}

std::pair<std::vector<std::string>, const Export*> heading_words(std::span<const std::string> cells, TableOf kind) {
  std::vector<std::string> words;
  std::ranges::transform(cells, std::back_inserter(words), heading_word);
  const Export* source = nullptr;
  for (const Export& each : known_exports()) {
    const std::vector<std::string> known = each.table == kind ? words_as(each, words) : std::vector<std::string>();
    if (known.empty()) continue;
    // A column that the operator has added to an export counts too, if it has one of berth's own headings.
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (!known[at].empty() || !is_added_to_exports(words[at])) words[at] = known[at];
    }
    source = &each;
    break;
  }
  use_own_words(words, kind == TableOf::kNodes ? kNodeHeadings : kWorkloadHeadings);
  use_own_words(words, kCommonHeadings);
  return {words, source};
}

void read_table_columns(ResourceTable& table, TableOf kind) {
  const CsvRow& header = table.reader.header();
  if (header.cells.size() > kMaxTableColumns)
    invalid("line {}: there may be at most {} columns.", header.line, kMaxTableColumns);
  std::vector<std::string> words;
  std::tie(words, table.source) = heading_words(header.cells, kind);
  std::set<std::string> seen;
  for (std::size_t at = 0; at < header.cells.size(); ++at) {
    TableColumn& column = table.columns.emplace_back();
    if (table.source != nullptr && words[at].empty()) continue;
    check_name(header.cells[at], table.reader.place(header, at));
    std::string name = upper(header.cells[at]);
    std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
    if (!seen.insert(name).second) invalid("{}: the column is there twice.", table.reader.place(header, at));
    if (!is_custom_name(name)) name = upper(words[at]);
    const bool is_resource = is_usable_name(NameKind::kResourceClass, name) && !name.ends_with("_ALLOCATION_RATIO");
    const bool keeps_heading = table.source == nullptr || words[at].starts_with("property:");
    column = {keeps_heading ? lower(header.cells[at]) : words[at], words[at], is_resource ? Symbol(name) : Symbol()};
  }
  for (TableColumn& column : table.columns) {
    TableColumn sized = column;
    if (column.resource.empty()) read_sized_heading(sized);
    if (std::ranges::count(table.columns, sized.resource, &TableColumn::resource) == 0) column = sized;
  }
}

ResourceTable open_csv_table(std::string_view text, TableOf kind) {
  const auto is_header = [kind](std::span<const std::string> cells) {
    return cells.size() > 1 && std::ranges::count(heading_words(cells, kind).first, "name") > 0;
  };
  ResourceTable table{CsvReader(text, is_header,
                                kind == TableOf::kNodes
                                    ? "'name' and resource classes, such as name,VCPU,MEMORY_MB"
                                    : "'name', 'node' and resource classes, such as name,node,VCPU,MEMORY_MB")};
  read_table_columns(table, kind);
  return table;
}

bool has_resource_column(const ResourceTable& table) {
  return std::ranges::any_of(table.columns, [](const auto& column) { return !column.resource.empty(); });
}

bool is_sheet_of_export(const std::string& name, TableOf kind) {
  return std::ranges::any_of(known_exports(), [&](const Export& each) {
    return each.table == kind && std::ranges::count(split_list(each.sheets, " "), name) > 0;
  });
}

// A table of workloads would pass for one of nodes, so each sheet is tried as that first.
std::optional<TableOf> kind_of_table(std::string_view text) {
  for (const TableOf kind : {TableOf::kWorkloads, TableOf::kNodes}) {
    try {
      const ResourceTable table = open_csv_table(text, kind);
      const bool names_nodes = std::ranges::count(table.columns, "node", &TableColumn::word) > 0;
      if (has_resource_column(table) && (names_nodes || kind == TableOf::kNodes)) return kind;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a sheet of notes is no such table.
    }
  }
  return std::nullopt;
}

ResourceTable open_only_fitting_sheet(Workbook& workbook, TableOf kind) {
  const std::string_view things = kind == TableOf::kNodes ? "nodes" : "workloads";
  std::string found;
  std::string text;
  for (std::size_t at = 0; at < workbook.sheet_names().size(); ++at) {
    std::string sheet = workbook.sheet_as_csv(at);
    if (kind_of_table(sheet) != kind) continue;
    const std::string name = quote(workbook.sheet_names()[at]);
    if (!found.empty()) invalid("sheet: both {} and {} hold {}; say which to read.", found, name, things);
    found = name;
    text = std::move(sheet);
  }
  if (found.empty()) invalid("sheet: none of the workbook's holds a table of {}; name one to see why.", things);
  return open_csv_table(text, kind);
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
  return is_usable_name(NameKind::kResourceClass, name) ? Symbol(name) : Symbol();
}

void ResourceTable::report_totals(TableReport& report) const {
  for (const std::size_t line : reader.lines_of_totals())
    report.warnings.push_back(fmt::format("Line {} is left out, since it is the sum of the rows above.", line));
}

ResourceTable open_table(std::string_view bytes, TableOf kind, std::string_view sheet) {
  if (!is_workbook(bytes)) {
    if (!sheet.empty()) invalid("sheet: only an .xlsx workbook has sheets.");
    return open_csv_table(bytes, kind);
  }
  Workbook workbook(bytes);
  const std::vector<std::string>& names = workbook.sheet_names();
  const auto is_wanted = [&](const std::string& name) {
    return sheet.empty() ? is_sheet_of_export(name, kind) : equal_ignoring_case(name, sheet);
  };
  const auto wanted = names.size() == 1 && sheet.empty() ? names.begin() : std::ranges::find_if(names, is_wanted);
  if (wanted != names.end()) return open_csv_table(workbook.sheet_as_csv(wanted - names.begin()), kind);
  if (!sheet.empty()) invalid("sheet: the workbook has none called {}{}", quote(sheet), suggestion(sheet, names));
  return open_only_fitting_sheet(workbook, kind);
}

void require_resource_column(const ResourceTable& table) {
  if (!has_resource_column(table))
    invalid("line {}: no column is a resource class, such as VCPU or MEMORY_MB.", table.reader.header().line);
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

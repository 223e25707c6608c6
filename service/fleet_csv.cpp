#include "service/fleet_csv.h"

#include <set>
#include <unordered_set>

#include "core/csv.h"
#include "core/error.h"
#include "core/text.h"
#include "service/names.h"

namespace berth {
namespace {

constexpr std::size_t kMaxFleetColumns = 256;
// A cell of two bytes becomes an inventory of about sixty.
constexpr std::size_t kMaxFleetValues = 2'000'000;

bool is_fleet_header(std::span<const std::string> cells) {
  return cells.size() > 1 &&
         std::ranges::any_of(cells, [](const auto& cell) { return equal_ignoring_case(cell, "name"); });
}

struct FleetColumn {
  std::string key;  // In lower case.
  Symbol resource;  // If it is one.
};

std::vector<FleetColumn> read_fleet_header(const CsvReader& reader) {
  const CsvRow& header = reader.header();
  if (header.cells.size() > kMaxFleetColumns)
    invalid("line {}: there may be at most {} columns.", header.line, kMaxFleetColumns);
  std::vector<FleetColumn> columns;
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

void read_fleet_cell(const CsvReader& reader, const CsvRow& row, std::size_t at, const FleetColumn& column,
                     Provider& node) {
  const std::string& cell = row.cells[at];
  if (!column.resource.empty()) {
    if (cell.empty() || cell == "-") return;
    const auto total = reader.integer(row, at);
    if (!total) invalid("{}: {} is no amount; leave the cell empty for none.", reader.place(row, at), quote(cell));
    if (*total < 1 || *total > kMaxAmount) {
      invalid("{}: {} is not a whole number from 1 to {}; leave the cell empty for none.", reader.place(row, at),
              *total, kMaxAmount);
    }
    node.inventories.push_back({column.resource, *total});
    return;
  }
  if (cell.empty() && column.key != "name") return;
  const std::string place = reader.place(row, at);
  if (column.key == "traits") {
    for (const auto& trait : split_list(upper(cell), " ,;|\n"))
      node.traits.push_back(vocabulary_name(NameKind::kTrait, trait, place));
    if (node.traits.size() > kMaxPerNode) invalid("{}: a node may have at most {} traits.", place, kMaxPerNode);
    return;
  }
  check_name(cell, place);
  if (column.key == "name") {
    node.name = cell;
  } else if (column.key == "type") {
    node.type = Symbol(cell);
  } else if (column.key == "zone") {
    node.zone = Symbol(cell);
  } else if (column.key == "enabled") {
    const auto enabled = parse_boolean(cell);
    if (!enabled) invalid("{}: {} is neither true nor false.", place, quote(cell));
    if (!*enabled) node.traits.push_back(kDisabledTrait);
  } else if (column.key == "uuid") {
    const auto uuid = Uuid::parse(cell);
    if (!uuid) invalid("{}: {} is not a UUID.", place, quote(cell));
    node.uuid = *uuid;
  } else {
    node.labels.push_back({Symbol(column.key), Symbol(cell)});
  }
}

}  // namespace

std::vector<Provider> read_fleet_csv(std::string_view text) {
  CsvReader reader(text, is_fleet_header, "'name' and resource classes, such as name,VCPU,MEMORY_MB");
  const auto columns = read_fleet_header(reader);
  std::vector<Provider> nodes;
  std::unordered_set<std::string> names;
  std::size_t values = 0;
  for (CsvRow row; reader.next(row);) {
    if (nodes.size() == kMaxNodesAtOnce) fail(Fault::kTooLarge, "One upload holds at most {} nodes.", kMaxNodesAtOnce);
    Provider& node = nodes.emplace_back();
    for (std::size_t at = 0; at < columns.size(); ++at) read_fleet_cell(reader, row, at, columns[at], node);
    values += node.inventories.size() + node.traits.size() + node.labels.size();
    if (values > kMaxFleetValues) {
      fail(Fault::kTooLarge, "One upload holds at most {} resources, traits and labels in all.", kMaxFleetValues);
    }
    if (node.inventories.empty()) invalid("line {}: the node {} has no resources.", row.line, quote(node.name));
    if (!names.insert(node.name).second) invalid("line {}: the node {} is there twice.", row.line, quote(node.name));
  }
  if (nodes.empty()) invalid("line {}: there are no nodes below the header.", reader.header().line);
  return nodes;
}

}  // namespace berth

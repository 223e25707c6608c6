#include "service/input/node_csv.h"

#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "service/input/names.h"
#include "service/input/resource_table.h"

namespace berth {
namespace {

void read_fleet_cell(const CsvReader& reader, const CsvRow& row, std::size_t at, const TableColumn& column,
                     Provider& node) {
  const std::string& cell = row.cells[at];
  if (!column.resource.empty()) {
    if (const auto total = read_amount_cell(reader, row, at)) node.inventories.push_back({column.resource, *total});
    return;
  }
  if (cell.empty() && column.key != "name") return;
  const std::string place = reader.place(row, at);
  if (column.key == "traits") {
    for (const auto& trait : split_traits(cell)) node.traits.push_back(vocabulary_name(NameKind::kTrait, trait, place));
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
    if (!read_boolean_cell(reader, row, at)) node.traits.push_back(kDisabledTrait);
  } else if (column.key == "uuid") {
    node.uuid = read_uuid_cell(reader, row, at);
  } else {
    node.labels.push_back({Symbol(column.key), Symbol(cell)});
  }
}

}  // namespace

std::vector<Provider> read_fleet_csv(std::string_view text) {
  CsvReader reader(text, has_name_column, "'name' and resource classes, such as name,VCPU,MEMORY_MB");
  const auto columns = read_table_columns(reader);
  std::vector<Provider> nodes;
  std::unordered_set<std::string> names;
  std::size_t values = 0;
  for (CsvRow row; reader.next(row);) {
    if (nodes.size() == kMaxNodesAtOnce) fail(Fault::kTooLarge, "One upload holds at most {} nodes.", kMaxNodesAtOnce);
    Provider& node = nodes.emplace_back();
    for (std::size_t at = 0; at < columns.size(); ++at) read_fleet_cell(reader, row, at, columns[at], node);
    values += node.inventories.size() + node.traits.size() + node.labels.size();
    if (values > kMaxTableValues) {
      fail(Fault::kTooLarge, "One upload holds at most {} resources, traits and labels in all.", kMaxTableValues);
    }
    if (node.inventories.empty()) invalid("line {}: the node {} has no resources.", row.line, quote(node.name));
    if (!names.insert(node.name).second) invalid("line {}: the node {} is there twice.", row.line, quote(node.name));
  }
  if (nodes.empty()) invalid("line {}: there are no nodes below the header.", reader.header().line);
  return nodes;
}

}  // namespace berth

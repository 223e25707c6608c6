#include "service/input/node_csv.h"

#include <cmath>
#include <map>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "service/input/names.h"

namespace berth {
namespace {

// In the order in which a row's cells are read.
enum class NodeCell : std::uint8_t {
  kName,
  kTotal,
  kRatio,
  kReserved,
  kTraits,
  kEnabled,
  kDisabled,
  kType,
  kZone,
  kUuid,
  kThreads,
  kNetworkBandwidth,
  kDiskBandwidth,
  kVcpusUsed,
  kLabel
};

struct NodeColumn {
  NodeCell kind = NodeCell::kLabel;
  std::size_t at = 0;
  TableColumn written;
  Symbol resource;  // For a label: one that it may have been meant for.
};

NodeColumn node_column(const ResourceTable& table, std::size_t at) {
  using enum NodeCell;
  const auto& [reader, all, source] = table;
  static const std::map<std::string, NodeCell> kPlain{{"name", kName},
                                                      {"traits", kTraits},
                                                      {"enabled", kEnabled},
                                                      {"disabled", kDisabled},
                                                      {"type", kType},
                                                      {"zone", kZone},
                                                      {"uuid", kUuid},
                                                      {"threads_per_core", kThreads},
                                                      {"network_bandwidth", kNetworkBandwidth},
                                                      {"disk_bandwidth", kDiskBandwidth}};
  constexpr std::string_view kRatioEnd = "_allocation_ratio";
  constexpr std::string_view kReservedStart = "reserved_";
  const TableColumn& column = all[at];
  const std::string& word = column.word;
  if (!column.resource.empty()) return {kTotal, at, column, column.resource};
  if (const auto plain = kPlain.find(word); plain != kPlain.end()) return {plain->second, at, column};
  if (word == "vcpus_used" && source != nullptr) return {kVcpusUsed, at, column};
  if (word == kRatioEnd.substr(1)) {
    const auto is_total = [](const TableColumn& each) { return !each.resource.empty(); };
    if (std::ranges::count_if(all, is_total) == 1)
      return {kRatio, at, column, std::ranges::find_if(all, is_total)->resource};
    invalid("{}: say of which resource, as in cpu_allocation_ratio or ram_allocation_ratio.",
            reader.place(reader.header(), at));
  }
  NodeColumn part{kRatio, at, column};
  if (word.ends_with(kRatioEnd)) part.resource = resource_called(word.substr(0, word.size() - kRatioEnd.size()));
  if (word.starts_with(kReservedStart))
    part = {kReserved, at, column, resource_called(word.substr(kReservedStart.size()))};
  if (!part.resource.empty()) return part;
  const Symbol meant = resource_called(word);
  return {kLabel, at, column, std::ranges::count(all, meant, &TableColumn::resource) == 0 ? meant : Symbol()};
}

std::string reading_of(const NodeColumn& column) {
  const std::string resource(column.resource.text());
  if (column.kind == NodeCell::kTotal)
    return column.written.unit == 1 ? resource : fmt::format("{}, times {}", resource, column.written.unit);
  if (column.kind == NodeCell::kRatio) return "allocation_ratio of " + resource;
  if (column.kind == NodeCell::kReserved) return "reserved of " + resource;
  if (column.kind == NodeCell::kVcpusUsed) return "the allocation_ratio of VCPU that new nodes need";
  return column.kind == NodeCell::kLabel ? "label " + column.written.key : column.written.word;
}

void read_inventory_cell(const CsvReader& reader, const CsvRow& row, const NodeColumn& column, Provider& node) {
  const auto found = std::ranges::find(node.inventories, column.resource, &Inventory::resource);
  if (column.kind == NodeCell::kTotal) {
    if (const auto total = read_amount_cell(reader, row, column.at, column.written))
      (found != node.inventories.end() ? *found : node.inventories.emplace_back(Inventory{column.resource})).total =
          *total;
    return;
  }
  const std::string place = reader.place(row, column.at);
  if (found == node.inventories.end()) invalid("{}: the node has no {}.", place, column.resource.text());
  if (column.kind == NodeCell::kReserved) {
    found->reserved = reader.integer(row, column.at).value_or(found->reserved);
    if (found->reserved < 0) invalid("{}: it cannot be negative.", place);
  } else {
    found->allocation_ratio = reader.number(row, column.at).value_or(found->allocation_ratio);
    if (found->allocation_ratio < 1e-6 || found->allocation_ratio > 1e6)
      invalid("{}: a ratio lies between 0.000001 and 1,000,000.", place);
  }
}

void set_disabled(Provider& node, bool is_disabled) {
  std::erase(node.traits, kDisabledTrait);
  if (is_disabled) node.traits.push_back(kDisabledTrait);
}

void read_fleet_cell(const CsvReader& reader, const CsvRow& row, const NodeColumn& column, Provider& node) {
  using enum NodeCell;
  const std::string& cell = row.cells[column.at];
  if (cell.empty() || column.kind == kName || column.kind == kVcpusUsed) return;
  if (column.kind <= kReserved) return read_inventory_cell(reader, row, column, node);
  const std::string place = reader.place(row, column.at);
  if (column.kind == kTraits) {
    std::erase_if(node.traits, [](const Symbol& trait) { return trait != kDisabledTrait; });
    for (const auto& trait : split_traits(cell)) node.traits.push_back(vocabulary_name(NameKind::kTrait, trait, place));
    if (node.traits.size() > kMaxPerNode) invalid("{}: a node may have at most {} traits.", place, kMaxPerNode);
    return;
  }
  if (column.kind >= kThreads && column.kind <= kDiskBandwidth) {
    const std::int64_t greatest = column.kind == kThreads ? kMaxThreadsPerCore : kMaxBandwidth;
    const auto figure = reader.integer(row, column.at);
    if (!figure) return;
    if (*figure < 1 || *figure > greatest) invalid("{}: it must lie between 1 and {}.", place, greatest);
    Hardware& hardware = node.hardware;
    (column.kind == kThreads         ? hardware.threads_per_core
     : column.kind == kDiskBandwidth ? hardware.disk_bytes
                                     : hardware.network_bytes) = *figure;
    return;
  }
  check_name(cell, place);
  if (column.kind == kType || column.kind == kZone) {
    (column.kind == kType ? node.type : node.zone) = Symbol(cell);
  } else if (column.kind == kEnabled || column.kind == kDisabled) {
    set_disabled(node, read_boolean_cell(reader, row, column.at) == (column.kind == kDisabled));
  } else if (column.kind == kUuid) {
    node.uuid = read_uuid_cell(reader, row, column.at);
  } else if (!column.resource.empty() && parse_number(cell)) {
    invalid("{}: give the unit in the heading, as in {}_gb.", place, column.written.word);
  } else {
    const Symbol key(column.written.key);
    std::erase_if(node.labels, [&](const Label& label) { return label.key == key; });
    node.labels.push_back({key, Symbol(cell)});
  }
}

// By the labels that the table's columns give.
NodeState state_of(const Provider& node, std::span<const NodeColumn> columns) {
  NodeState state = NodeState::kFine;
  for (const NodeColumn& column : columns) {
    if (column.kind == NodeCell::kLabel)
      state = std::max(state, node_state_in(column.written.word, node.label(Symbol(column.written.key)).text()));
  }
  return state;
}

// A table opens only a node that a table had closed, so that an import does not end an operator's drain.
void follow_state(Provider& node, NodeState before, NodeState after, bool says_enabled) {
  if (after != NodeState::kFine || (before != NodeState::kFine && !says_enabled))
    set_disabled(node, after != NodeState::kFine);
  if (before != NodeState::kDown && after != NodeState::kDown) return;
  std::erase_if(node.labels, [](const Label& label) { return label.key == kDownLabel; });
  if (after == NodeState::kDown) node.labels.push_back({kDownLabel, Symbol("true")});
}

// An export gives physical cores, and none says how far they may be overcommitted. The fullest host shows how far they
// are.
void set_ratio_of_new_nodes(FleetTable& table, const Fleet* kept, double ratio) {
  if (ratio <= 1) return;
  bool is_set = false;
  for (Provider& node : table.nodes) {
    const auto vcpus = std::ranges::find(node.inventories, kVcpu, &Inventory::resource);
    const bool is_new = kept == nullptr || kept->find_node(node.name) == nullptr;
    if (!is_new || vcpus == node.inventories.end() || vcpus->allocation_ratio != 1) continue;
    vcpus->allocation_ratio = std::ceil(ratio);
    is_set = true;
  }
  if (is_set)
    table.report.warnings.push_back(fmt::format(
        "New nodes get an allocation_ratio of {} for VCPU, which the fullest host needs.", std::ceil(ratio)));
}

Provider read_node_row(const CsvReader& reader, const CsvRow& row, std::span<const NodeColumn> columns,
                       const Fleet* kept) {
  const std::string& name = row.cells[columns.front().at];
  check_name(name, reader.place(row, columns.front().at));
  const Node* known = kept != nullptr ? kept->find_node(name) : nullptr;
  Provider node = known != nullptr ? known->root() : Provider{.name = name};
  const NodeState before = state_of(node, columns);
  bool says_enabled = false;
  for (const NodeColumn& column : columns) {
    read_fleet_cell(reader, row, column, node);
    says_enabled |=
        (column.kind == NodeCell::kEnabled || column.kind == NodeCell::kDisabled) && !row.cells[column.at].empty();
  }
  std::ranges::sort(node.labels, std::less<>(), &Label::key);
  follow_state(node, before, state_of(node, columns), says_enabled);
  if (node.inventories.empty() && known == nullptr)
    invalid("line {}: the node {} has no resources.", row.line, quote(node.name));
  for (const Inventory& inventory : node.inventories) {
    if (inventory.reserved > inventory.total)
      invalid("line {}: more {} is reserved than there is.", row.line, inventory.resource.text());
  }
  return node;
}

}  // namespace

FleetTable read_fleet_table(std::string_view bytes, const Fleet* kept, std::string_view sheet) {
  ResourceTable written = open_table(bytes, TableOf::kNodes, sheet);
  CsvReader& reader = written.reader;
  if (kept == nullptr) require_resource_column(written);
  FleetTable table;
  std::vector<NodeColumn> columns;
  for (std::size_t at = 0; at < written.columns.size(); ++at) {
    if (written.columns[at].key.empty()) continue;
    table.report.columns.emplace_back(reader.header().cells[at],
                                      reading_of(columns.emplace_back(node_column(written, at))));
  }
  std::ranges::stable_sort(columns, {}, &NodeColumn::kind);
  std::unordered_set<std::string> names;
  const auto used = std::ranges::find(columns, NodeCell::kVcpusUsed, &NodeColumn::kind);
  double ratio = 1;
  std::size_t values = 0;
  for (CsvRow row; reader.next(row);) {
    if (names.size() == kMaxNodesAtOnce) fail(Fault::kTooLarge, "One upload holds at most {} nodes.", kMaxNodesAtOnce);
    if (used != columns.end() && row.cells[used->at] == "None")
      invalid("line {}: Nova gives no sizes from microversion 2.88 on; export with --os-compute-api-version 2.87.",
              row.line);
    const Provider& node = table.nodes.emplace_back(read_node_row(reader, row, columns, kept));
    if (const Inventory* vcpus = node.inventory(kVcpu); vcpus != nullptr && used != columns.end())
      ratio = std::max(
          ratio, static_cast<double>(reader.integer(row, used->at).value_or(0)) / static_cast<double>(vcpus->total));
    values += node.inventories.size() + node.traits.size() + node.labels.size();
    if (values > kMaxTableValues) {
      fail(Fault::kTooLarge, "One upload holds at most {} resources, traits and labels in all.", kMaxTableValues);
    }
    if (!names.insert(node.name).second) invalid("line {}: the node {} is there twice.", row.line, quote(node.name));
  }
  if (names.empty()) invalid("line {}: there are no nodes below the header.", reader.header().line);
  set_ratio_of_new_nodes(table, kept, std::min(ratio, 1e6));
  written.report_totals(table.report);
  return table;
}

}  // namespace berth

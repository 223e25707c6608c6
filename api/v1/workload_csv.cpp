// A row becomes the body of a PUT, so that the two forms obey the same rules.
#include "api/v1/workload_csv.h"

#include "api/v1/workload_json.h"
#include "base/error.h"
#include "base/text.h"
#include "service/input/resource_table.h"

namespace berth::v1 {
namespace {

enum class CellKind : std::uint8_t { kText, kNumber, kFlag, kTraits, kUuid, kGroup, kProperty, kAmount, kRemark };

struct WorkloadColumn {
  CellKind kind = CellKind::kText;
  std::string field;  // Of the body, or of the object in it that the kind stands for.
  TableColumn written;

  bool operator==(const WorkloadColumn& other) const { return kind == other.kind && field == other.field; }
};

constexpr std::array<Synonyms, 3> kWorkloadHeadings{
    {{"name", "vm vm_name instance instance_name display_name workload"},
     {"node", "host hypervisor hypervisor_hostname hostname host_name"},
     {"project", "project_id tenant tenant_id"}}};
constexpr std::string_view kPropertyPrefix = "property:";
// These are for people, and are passed over.
constexpr std::array<std::string_view, 6> kRemarkColumns{"comment", "comments", "description",
                                                         "note",    "notes",    "remarks"};

WorkloadColumn workload_column(const CsvReader& reader, std::size_t at, const TableColumn& column) {
  using enum CellKind;
  static const std::vector<std::pair<std::string, WorkloadColumn>> kKnown{{"name", {kText, "name"}},
                                                                          {"node", {kText, "node"}},
                                                                          {"host", {kText, "node"}},
                                                                          {"uuid", {kUuid, "uuid"}},
                                                                          {"id", {kUuid, "uuid"}},
                                                                          {"class", {kText, "class"}},
                                                                          {"project", {kText, "project"}},
                                                                          {"zone", {kText, "zone"}},
                                                                          {"max_slowdown", {kNumber, "max_slowdown"}},
                                                                          {"min_qoe", {kNumber, "min_qoe"}},
                                                                          {"pinned", {kFlag, "pinned"}},
                                                                          {"running", {kFlag, "running"}},
                                                                          {"priority", {kNumber, "priority"}},
                                                                          {"preemptible", {kFlag, "preemptible"}},
                                                                          {"required", {kTraits, "required"}},
                                                                          {"group", {kGroup, "name"}},
                                                                          {"group_policy", {kGroup, "policy"}},
                                                                          {"group_scope", {kGroup, "scope"}}};
  if (!column.resource.empty()) return {kAmount, std::string(column.resource.text()), column};
  if (column.key.starts_with(kPropertyPrefix)) {
    return {kProperty, std::string(trim(std::string_view(reader.header().cells[at]).substr(kPropertyPrefix.size())))};
  }
  const std::string& key = column.word;
  if (std::ranges::count(kRemarkColumns, key) > 0) return {kRemark, key};
  std::vector<std::string> names{"vcpu", "memory_mb", "disk_gb"};
  for (const auto& [name, known] : kKnown) {
    if (name == key) return known;
    names.push_back(name);
  }
  invalid("{}: unknown column. To keep it as free text, call it {}{}", reader.place(reader.header(), at),
          quote(std::string(kPropertyPrefix) + column.key), suggestion(key, names));
}

std::vector<WorkloadColumn> workload_columns(const CsvReader& reader) {
  std::vector<WorkloadColumn> columns;
  const auto headings = read_table_columns(reader, kWorkloadHeadings);
  require_resource_column(reader, headings);
  for (const TableColumn& written : headings) {
    WorkloadColumn column = workload_column(reader, columns.size(), written);
    if (std::ranges::count(columns, column) > 0) {
      invalid("{}: an earlier column says the same.", reader.place(reader.header(), columns.size()));
    }
    columns.push_back(std::move(column));
  }
  if (std::ranges::count(columns, WorkloadColumn{CellKind::kText, "node"}) == 0) {
    invalid("line {}: there is no column 'node'.", reader.header().line);
  }
  return columns;
}

Json traits_as_json(std::string_view cell) {
  Json::Array traits;
  for (std::string& trait : split_traits(cell)) traits.emplace_back(std::move(trait));
  return Json(std::move(traits));
}

Json row_as_body(const CsvReader& reader, const CsvRow& row, std::span<const WorkloadColumn> columns) {
  Json::Object body;
  Json::Object resources;
  Json::Object group;
  Json::Object properties;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const auto& [kind, field, written] = columns[at];
    const std::string& cell = row.cells[at];
    if (cell.empty()) continue;
    switch (kind) {
      case CellKind::kText:
        body.emplace_back(field, cell);
        break;
      case CellKind::kNumber:
        if (const auto number = reader.number(row, at)) body.emplace_back(field, *number);
        break;
      case CellKind::kFlag:
        body.emplace_back(field, read_boolean_cell(reader, row, at));
        break;
      case CellKind::kTraits:
        body.emplace_back(field, traits_as_json(cell));
        break;
      case CellKind::kUuid:
        body.emplace_back(field, read_uuid_cell(reader, row, at).text());
        break;
      case CellKind::kGroup:
        group.emplace_back(field, cell);
        break;
      case CellKind::kProperty:
        properties.emplace_back(field, cell);
        break;
      case CellKind::kRemark:
        break;
      case CellKind::kAmount:
        if (const auto amount = read_amount_cell(reader, row, at, written)) resources.emplace_back(field, *amount);
        break;
    }
  }
  body.emplace_back("resources", std::move(resources));
  if (!group.empty()) body.emplace_back("group", std::move(group));
  if (!properties.empty()) body.emplace_back("properties", std::move(properties));
  return Json(std::move(body));
}

}  // namespace

RunningWorkload read_running_workload(const Field& body) {
  RunningWorkload running{
      .workload = {.name = body.at("name").name()}, .node = body.at("node").name(), .place = std::string(body.place())};
  merge_running_workload(body, running.workload);
  if (const auto uuid = body.find("uuid")) running.uuid = uuid->uuid();
  return running;
}

std::vector<RunningWorkload> read_workload_csv(std::string_view text) {
  CsvReader reader(text, std::bind_front(has_name_column, kWorkloadHeadings),
                   "'name', 'node' and resource classes, such as name,node,VCPU,MEMORY_MB");
  const auto columns = workload_columns(reader);
  std::vector<RunningWorkload> uploads;
  std::size_t values = 0;
  for (CsvRow row; reader.next(row);) {
    if (uploads.size() == kMaxWorkloadsAtOnce) {
      fail(Fault::kTooLarge, "One upload holds at most {} workloads.", kMaxWorkloadsAtOnce);
    }
    const Json body = row_as_body(reader, row, columns);
    values +=
        body["resources"].members().size() + body["required"].items().size() + body["properties"].members().size();
    if (values > kMaxTableValues) {
      fail(Fault::kTooLarge, "One upload holds at most {} resources, traits and properties in all.", kMaxTableValues);
    }
    try {
      uploads.push_back(read_running_workload(Field(body)));
    } catch (const Error& error) {
      fail(error.fault(), "line {}: {}", row.line, error.what());
    }
    uploads.back().place = fmt::format("line {}", row.line);
  }
  if (uploads.empty()) invalid("line {}: there are no workloads below the header.", reader.header().line);
  return uploads;
}

}  // namespace berth::v1

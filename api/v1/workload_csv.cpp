// A row becomes the body of a PATCH, so that the two forms obey the same rules.
#include "api/v1/workload_csv.h"

#include <unordered_map>

#include "api/v1/workload_json.h"
#include "base/dates.h"
#include "base/error.h"
#include "base/text.h"

namespace berth::v1 {
namespace {

enum class CellKind : std::uint8_t {
  kText,
  kNumber,
  kFlag,
  kTraits,
  kUuid,
  kGroup,
  kProperty,
  kAmount,
  kState,
  kVmId,
  kTime,
  kRemark
};

struct WorkloadColumn {
  CellKind kind = CellKind::kText;
  std::string field;  // Of the body, or of the object in it that the kind stands for.
  TableColumn written;

  bool operator==(const WorkloadColumn& other) const { return kind == other.kind && field == other.field; }
};

constexpr std::string_view kPropertyPrefix = "property:";
// These are for people, and are passed over.
constexpr std::array<std::string_view, 6> kRemarkColumns{"comment", "comments", "description",
                                                         "note",    "notes",    "remarks"};

constexpr std::array<std::string_view, 6> kCreationColumns{"placed_at",     "created",       "created_at",
                                                           "creation_date", "creation_time", "launched_at"};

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
                                                                          {"sticky", {kFlag, "sticky"}},
                                                                          {"preferred", {kTraits, "preferred"}},
                                                                          {"running", {kFlag, "running"}},
                                                                          {"priority", {kNumber, "priority"}},
                                                                          {"preemptible", {kFlag, "preemptible"}},
                                                                          {"required", {kTraits, "required"}},
                                                                          {"group", {kGroup, "name"}},
                                                                          {"group_policy", {kGroup, "policy"}},
                                                                          {"group_scope", {kGroup, "scope"}}};
  if (column.key.empty()) return {kRemark, std::to_string(at)};
  if (!column.resource.empty()) return {kAmount, std::string(column.resource.text()), column};
  if (column.key.starts_with(kPropertyPrefix)) {
    return {kProperty, std::string(trim(std::string_view(reader.header().cells[at]).substr(kPropertyPrefix.size())))};
  }
  const std::string& key = column.word;
  if (std::ranges::count(kRemarkColumns, key) > 0) return {kRemark, key};
  if (gives_workload_state(key)) return {kState, key};
  if (key == "vm_id") return {kVmId, key};
  if (std::ranges::count(kCreationColumns, key) > 0) return {kTime, "placed_at"};
  std::vector<std::string> names{"vcpu", "memory_mb", "disk_gb"};
  for (const auto& [name, known] : kKnown) {
    if (name == key) return known;
    names.push_back(name);
  }
  invalid("{}: unknown column. To keep it as free text, call it {}{}", reader.place(reader.header(), at),
          quote(std::string(kPropertyPrefix) + column.key), suggestion(key, names));
}

std::vector<WorkloadColumn> workload_columns(const ResourceTable& table) {
  const CsvReader& reader = table.reader;
  std::vector<WorkloadColumn> columns;
  require_resource_column(table);
  for (const TableColumn& written : table.columns) {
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

Json::Object row_as_body(const CsvReader& reader, const CsvRow& row, std::span<const WorkloadColumn> columns) {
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
      case CellKind::kState:
      case CellKind::kVmId:
      case CellKind::kTime:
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
  return body;
}

std::string reading_of(const WorkloadColumn& column) {
  if (column.kind == CellKind::kGroup) return "group's " + column.field;
  if (column.kind == CellKind::kProperty) return "property " + column.field;
  if (column.kind == CellKind::kState) return "whether it runs";
  if (column.kind == CellKind::kVmId) return "part of a name that is there twice";
  return column.written.unit == 1 ? column.field : fmt::format("{}, times {}", column.field, column.written.unit);
}

class WorkloadTable {
 public:
  WorkloadTable(ResourceTable table, const Fleet& fleet, bool replaces)
      : table_(std::move(table)), fleet_(&fleet), columns_(workload_columns(table_)) {
    // An export records what runs, whatever berth takes a host's capacity to be.
    upload_.rules = {replaces, replaces || table_.source != nullptr};
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (columns_[at].kind != CellKind::kRemark)
        upload_.report.columns.emplace_back(table_.reader.header().cells[at], reading_of(columns_[at]));
    }
  }

  WorkloadUpload read() && {
    if (vm_id_ < columns_.size()) count_names();
    for (CsvRow row; table_.reader.next(row);) {
      if (upload_.workloads.size() == kMaxWorkloadsAtOnce)
        fail(Fault::kTooLarge, "One upload holds at most {} workloads.", kMaxWorkloadsAtOnce);
      const auto state = state_in(row);
      if (state == WorkloadState::kAbsent || (table_.source != nullptr && row.cells[node_].empty())) {
        ++upload_.skipped;
      } else {
        read_row(row, state);
      }
    }
    if (upload_.workloads.empty())
      invalid("line {}: there are no workloads below the header.", table_.reader.header().line);
    table_.report_totals(upload_.report);
    return std::move(upload_);
  }

 private:
  [[nodiscard]] std::size_t position_of(CellKind kind, std::string field) const {
    return std::ranges::find(columns_, WorkloadColumn{kind, std::move(field)}) - columns_.begin();
  }

  // vCenter lets VMs in different folders have one name.
  void count_names() {
    CsvReader reader = table_.reader;
    for (CsvRow row; reader.next(row);)
      name_counts_[row.cells[name_]] += state_in(row) == WorkloadState::kAbsent ? 0 : 1;
  }

  // Nothing if the row does not say whether it runs.
  [[nodiscard]] std::optional<WorkloadState> state_in(const CsvRow& row) const {
    std::optional<WorkloadState> worst;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const std::string& cell = row.cells[at];
      if (columns_[at].kind != CellKind::kState || cell.empty()) continue;
      const auto state = workload_state_in(columns_[at].field, cell);
      if (!state)
        invalid("{}: berth does not know the state {}; write running or stopped.", table_.reader.place(row, at),
                quote(cell));
      // That a workload is no template does not say that it runs.
      if (state != WorkloadState::kRunning || parse_boolean(cell) != false) worst = std::max(worst, state);
    }
    return worst;
  }

  // A class that has no column stays as it is.
  void keep_other_classes(const Workload& known, Json::Object& body) const {
    auto& resources =
        std::get<Json::Object>(std::ranges::find(body, "resources", &Json::Object::value_type::first)->second.value());
    for (const auto& [resource, amount] : ungrouped_resources(known)) {
      if (position_of(CellKind::kAmount, std::string(resource.text())) == columns_.size())
        resources.emplace_back(resource.text(), amount);
    }
  }

  // An export writes dates as its machine's locale has them, and 01/02/2026 could be either of two days.
  Timestamp creation_time_in(const CsvRow& row) {
    constexpr double kSecondsInDay = 86'400;
    constexpr double kSpreadsheetDayOf1970 = 25'569;
    constexpr double kSpreadsheetDayOf2100 = 73'051;
    std::string cell = row.cells[created_];
    std::ranges::replace(cell, '/', '-');
    auto time = cell.size() > 4 && cell[4] == '-' ? parse_iso_time(cell) : parse_number(cell);
    if (time && *time > kSpreadsheetDayOf1970 && *time < kSpreadsheetDayOf2100)
      time = (*time - kSpreadsheetDayOf1970) * kSecondsInDay;
    constexpr double kYear1990 = 6.3e8;
    if (time && *time > kYear1990 && *time < static_cast<double>(unix_time()) + kSecondsInDay)
      return static_cast<Timestamp>(*time);
    if (cell.empty()) return 0;
    const std::string fault = fmt::format("{}: {} is not a past time such as 2026-01-02 or 2026-01-02T03:04:05Z.",
                                          table_.reader.place(row, created_), quote(row.cells[created_]));
    if (table_.source == nullptr) invalid("{}", fault);
    if (!std::exchange(has_unread_time_, true))
      upload_.report.warnings.push_back(fault + " Such creation times are left out.");
    return 0;
  }

  void read_row(CsvRow& row, std::optional<WorkloadState> state) {
    if (const auto count = name_counts_.find(row.cells[name_]); count != name_counts_.end() && count->second > 1)
      row.cells[name_] += fmt::format(" ({})", row.cells[vm_id_]);
    Json::Object fields = row_as_body(table_.reader, row, columns_);
    if (state && position_of(CellKind::kFlag, "running") == columns_.size())
      fields.emplace_back("running", state == WorkloadState::kRunning);
    const auto uuid = uuid_ < columns_.size() ? Uuid::parse(row.cells[uuid_]) : std::nullopt;
    if (const auto known = find_uploaded(*fleet_, row.cells[name_], uuid, upload_.rules.replaces))
      keep_other_classes(known->workload(), fields);
    const Json body(std::move(fields));
    values_ +=
        body["resources"].members().size() + body["required"].items().size() + body["properties"].members().size();
    if (values_ > kMaxTableValues)
      fail(Fault::kTooLarge, "One upload holds at most {} resources, traits and properties in all.", kMaxTableValues);
    try {
      upload_.workloads.push_back(read_running_workload(Field(body), *fleet_, upload_.rules.replaces));
    } catch (const Error& error) {
      fail(error.fault(), "line {}: {}", row.line, error.what());
    }
    upload_.workloads.back().place = fmt::format("line {}", row.line);
    if (created_ < columns_.size()) upload_.workloads.back().created_at = creation_time_in(row);
  }

  ResourceTable table_;
  const Fleet* fleet_;
  std::vector<WorkloadColumn> columns_;
  std::size_t name_ = position_of(CellKind::kText, "name");  // These five are past the end if there is no such column.
  std::size_t node_ = position_of(CellKind::kText, "node");
  std::size_t uuid_ = position_of(CellKind::kUuid, "uuid");
  std::size_t vm_id_ = position_of(CellKind::kVmId, "vm_id");
  std::size_t created_ = position_of(CellKind::kTime, "placed_at");
  bool has_unread_time_ = false;
  std::unordered_map<std::string, int> name_counts_;
  std::size_t values_ = 0;
  WorkloadUpload upload_;
};

}  // namespace

RunningWorkload read_running_workload(const Field& body, const Fleet& fleet, bool replaces) {
  const std::string& name = body.at("name").name();
  RunningWorkload running{.node = body.at("node").name(), .place = std::string(body.place())};
  if (const auto uuid = body.find("uuid")) running.uuid = uuid->uuid();
  if (const auto created = body.find("placed_at")) running.created_at = created->time();
  running.known = find_uploaded(fleet, name, running.uuid, replaces);
  if (running.known) running.workload = running.known->workload();
  merge_running_workload(body, running.workload);
  if (running.known && Uuid::parse(name) == running.known->uuid) running.workload.name = running.known->display_name();
  return running;
}

WorkloadUpload read_workload_table(ResourceTable table, const Fleet& fleet, bool replaces) {
  return WorkloadTable(std::move(table), fleet, replaces).read();
}

}  // namespace berth::v1

// What TS-DTW works from: the classes' solo profiles, and history records.
#include "api/route.h"
#include "api/v1/estimates.h"
#include "api/v1/paging.h"
#include "service/input/field.h"
#include "service/input/names.h"
#include "service/matrix/matrices.h"
#include "service/ts_dtw/counter_table.h"
#include "service/ts_dtw/documents.h"
#include "service/ts_dtw/job.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxCounterSamples = 1'000'000;
constexpr double kLeastSoloSeconds = 0.001;
constexpr double kMostSoloSeconds = 1e9;

// `times` is allowed beside it and not read, so that a series of telemetry can be sent as it was fetched.
Sketch read_counters(const Field& object) {
  const Field metrics = object.at("metrics");
  Sketch sketch;
  for (const auto& [name, list] : metrics.members(kMaxCounters)) {
    check_name(name, metrics.place());
    std::vector<float> values;
    for (const auto& value : list.items(kMaxCounterSamples)) {
      if (!value.json().is_null())
        values.push_back(static_cast<float>(value.number(-kMaxCounterValue, kMaxCounterValue)));
    }
    const auto curve = curve_of(std::move(values));
    if (curve && !sketch.emplace(lower(name), *curve).second) list.reject("the metric is given twice.");
  }
  if (sketch.empty()) metrics.reject("needs at least one number.");
  return sketch;
}

Sketch read_profile_csv(std::string_view text, const std::string& workload_class) {
  const CounterTable table = read_counter_table(text);
  const bool has_others = std::ranges::adjacent_find(table.classes, std::not_equal_to()) != table.classes.end();
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    if (!has_others || table.classes[row] == workload_class) rows.push_back(row);
  }
  if (rows.empty()) invalid("The file has several classes, and {} is not among them.", quote(workload_class));
  Sketch sketch = sketch_of(table.series_of(rows));
  if (sketch.empty() || sketch.size() > kMaxCounters)
    invalid("A profile needs 1 to {} columns of counters.", kMaxCounters);
  return sketch;
}

const std::string& require_profile(const Fleet& fleet, const std::string& workload_class) {
  const std::string* text = fleet.document(kProfileDocuments, workload_class);
  if (text == nullptr) fail(Fault::kNotFound, "The class {} has no solo profile.", quote(workload_class));
  return *text;
}

Response profile_response(int status, const Fleet& fleet, const std::string& workload_class) {
  return json_response(status, [&](JsonWriter& out) {
    out.field("class", workload_class).field("solo_seconds", solo_seconds(fleet, workload_class).value_or(NAN));
    out.key("metrics").raw(require_profile(fleet, workload_class));
  });
}

void set_solo_seconds(Transaction& transaction, const std::string& workload_class, double seconds) {
  const std::string kind(kSoloTimeDocuments);
  if (seconds > 0) {
    transaction.record(PutDocument{kind, workload_class, Cow(fmt::format("{}", seconds))});
  } else if (solo_seconds(transaction.fleet(), workload_class)) {
    transaction.record(DropDocument{kind, workload_class});
  }
}

Outcome get_solo_profile(Call& call) { return profile_response(200, call.fleet(), call.arguments[0]); }

Outcome put_solo_profile(Call& call) {
  const std::string& name = call.arguments[0];
  check_name(name, "class");
  Sketch sketch;
  double seconds = call.number("solo_seconds", {0, kLeastSoloSeconds, kMostSoloSeconds});
  if (call.has_csv()) {
    sketch = read_profile_csv(call.request.body, name);
  } else {
    const Json json = call.json();
    const Field body(json);
    body.allow({"class", "metrics", "times", "solo_seconds"});
    sketch = read_counters(body);
    if (const auto given = body.find("solo_seconds")) seconds = given->number(kLeastSoloSeconds, kMostSoloSeconds);
  }
  const auto model = call.service.job<TsDtwJob>().estimator().model(call.fleet());
  if (model && !has_counters(model->scale.apply(sketch)))
    invalid("The profile has none of the slowdown model's counters: {}.", quote(join(model->scale.counters())));
  JsonWriter text;
  write_sketch(text, sketch);
  return with_estimates_in_force(call, [&](Transaction& transaction) {
    const Fleet& fleet = transaction.fleet();
    const bool existed = fleet.document(kProfileDocuments, name) != nullptr;
    if (!existed && fleet.documents(kProfileDocuments).size() >= kMaxProfiles)
      fail(Fault::kConflict, "{} classes have a solo profile, which is the limit; remove one first.", kMaxProfiles);
    transaction.record(PutDocument{std::string(kProfileDocuments), name, Cow(std::move(text).take())});
    set_solo_seconds(transaction, name, seconds);
    return profile_response(existed ? 200 : 201, fleet, name);
  });
}

Outcome delete_solo_profile(Call& call) {
  return with_estimates_in_force(call, [&name = call.arguments[0]](Transaction& transaction) {
    require_profile(transaction.fleet(), name);
    transaction.record(DropDocument{std::string(kProfileDocuments), name});
    set_solo_seconds(transaction, name, 0);
    return no_content();
  });
}

HistoryRecord read_history_record(const Field& field) {
  field.allow({"name", "node_type", "applications", "metrics", "times"});
  HistoryRecord record{.counters = read_counters(field)};
  read_symbol(field, "node_type", record.node_type);
  for (const auto& each : field.at("applications").items(kMaxRecordApplications)) {
    each.allow({"class", "vm", "slowdown"});
    auto& application = record.applications.emplace_back();
    if (const auto vm = each.find("vm"); vm && !vm->text().empty()) application.vm = vm->name();
    read_symbol(each, "class", application.workload_class);
    if (const auto slowdown = each.find("slowdown")) {
      application.workload_class = each.at("class").symbol();
      application.slowdown = static_cast<float>(slowdown->number(1 / kMaxSlowdown, kMaxSlowdown));
    }
  }
  if (sensitivities(record).empty()) field.at("applications").reject("needs one with a class and a slowdown.");
  return record;
}

const std::string& require_record(const Fleet& fleet, const std::string& name) {
  const std::string* text = fleet.document(kRecordDocuments, name);
  if (text == nullptr) fail(Fault::kNotFound, "There is no history record {}.", quote(name));
  return *text;
}

// The next decision goes by the changed records.
void change_records(Call& call, Writer::Job job) {
  call.service.writer().run(std::move(job));
  call.service.job<TsDtwJob>().matcher().refresh();
}

Outcome post_history(Call& call) {
  const Json json = call.json();
  const Field body(json);
  body.allow({"records", "next"});
  std::vector<std::string> names;
  std::map<std::string, Cow<std::string>> texts;
  for (const auto& field : body.at("records").items(kMaxUploadedRecords)) {
    const HistoryRecord record = read_history_record(field);
    const auto given = field.find("name");
    const std::string& name = names.emplace_back(given ? given->name() : Uuid::ordered().text());
    if (!texts.emplace(name, Cow(encode_record(name, record))).second) field.reject(quote(name) + " is given twice.");
  }
  const std::size_t most = kMaxUploadedRecords + call.config->telemetry.history_records;
  change_records(call, [&](Transaction& transaction) {
    for (const auto& [name, text] : texts) transaction.record(PutDocument{std::string(kRecordDocuments), name, text});
    const std::size_t all = transaction.fleet().documents(kRecordDocuments).size();
    if (all > most || all - gathered_records(transaction.fleet()).size() > kMaxUploadedRecords)
      fail(Fault::kConflict, "At most {} history records may be uploaded; remove some first.", kMaxUploadedRecords);
  });
  return json_response(201, [&](JsonWriter& out) { out.field("names", names); });
}

Outcome list_history(Call& call) {
  return paged(call, "records", call.fleet().documents(kRecordDocuments), text_marker<std::string>(call), kKeepAll,
               [](JsonWriter& out, const Cow<std::string>& text) {
                 const Json record = Json::parse(*text);
                 for (const auto& [key, value] : record.members()) out.field(key, value);
               });
}

Outcome get_history_record(Call& call) { return json_response(200, require_record(call.fleet(), call.arguments[0])); }

Outcome delete_history_record(Call& call) {
  change_records(call, [&name = call.arguments[0]](Transaction& transaction) {
    require_record(transaction.fleet(), name);
    transaction.record(DropDocument{std::string(kRecordDocuments), name});
  });
  return no_content();
}

const RouteRegistration kTsDtwRoutes{
    {"GET", "/v1/classes/{name}/profile", get_solo_profile, kRead, kQuick, "Show a class's solo profile", "", "",
     "SoloProfile"},
    {"PUT", "/v1/classes/{name}/profile", put_solo_profile, kAdmin, kSlow, "Set a class's solo profile", "solo_seconds",
     "SoloProfile or CSV", "SoloProfile", 201},
    {"DELETE", "/v1/classes/{name}/profile", delete_solo_profile, kAdmin, kSlow, "Remove a class's solo profile", "",
     "", "", 204},
    {"GET", "/v1/history", list_history, kRead, kSlow, "List the history records", "limit,marker", "",
     "HistoryRecords"},
    {"POST", "/v1/history", post_history, kAdmin, kBulk, "Add or replace history records, all or none", "",
     "HistoryRecords", "HistoryNames", 201},
    {"GET", "/v1/history/{name}", get_history_record, kRead, kQuick, "Show a history record", "", "", "HistoryRecord"},
    {"DELETE", "/v1/history/{name}", delete_history_record, kAdmin, kSlow, "Remove a history record", "", "", "", 204},
};

}  // namespace
}  // namespace berth::v1

#include "service/ts_dtw/documents.h"

#include "base/text.h"

namespace berth {

std::string encode_record(std::string_view name, const HistoryRecord& record) {
  return json_object([&](JsonWriter& out) {
    out.field("name", name).field("node_type", record.node_type).array("applications", [&] {
      for (const auto& each : record.applications) {
        out.object(
            [&] { out.field("class", each.workload_class).field("vm", each.vm).field("slowdown", each.slowdown); });
      }
    });
    write_sketch(out.key("metrics"), record.counters);
  });
}

HistoryRecord decode_record(const std::string& text) {
  const Json json = Json::parse(text);
  HistoryRecord record{Symbol(json["node_type"].text()), {}, read_sketch(json["metrics"])};
  for (const Json& each : json["applications"].items()) {
    record.applications.push_back(
        {Symbol(each["class"].text()), each["vm"].text(), static_cast<float>(each["slowdown"].number(NAN))});
  }
  return record;
}

std::vector<std::string> gathered_records(const Fleet& fleet) {
  std::vector<std::string> names;
  fleet.documents(kRecordDocuments).scan_from(std::string(kGatheredPrefix), [&](const std::string& name, const auto&) {
    if (!name.starts_with(kGatheredPrefix)) return false;
    names.push_back(name);
    return true;
  });
  return names;
}

std::optional<double> solo_seconds(const Fleet& fleet, std::string_view workload_class) {
  const std::string* text = fleet.document(kSoloTimeDocuments, workload_class);
  return text != nullptr ? parse_number(*text) : std::nullopt;
}

}  // namespace berth

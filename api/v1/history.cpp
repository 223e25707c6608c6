// What happened: timelines, and the report on a period.
#include "api/route.h"
#include "base/text.h"
#include "service/answers/report.h"
#include "service/ledger/lookup.h"

namespace berth::v1 {
namespace {

using answers::kDay;

TimeZone asked_zone(const Call& call) {
  const auto name = call.parameter("timezone");
  return name ? TimeZone(*name) : TimeZone();
}

std::optional<Timestamp> moment_in(const Call& call, std::string_view name) {
  constexpr double kYear9999 = 2.5e11;
  const std::string_view text = trim(call.parameter(name).value_or(""));
  if (text.empty()) return std::nullopt;
  const auto seconds = parse_number(text);
  const auto time = seconds ? seconds : parse_iso_time(text, asked_zone(call));
  if (!time || *time < 0 || *time > kYear9999)
    invalid("{}: {} is neither seconds since 1970 nor a time such as 2026-01-02T03:04:05Z.", name, quote(text));
  // A period that ends on a date includes that day.
  const bool is_whole_day = !seconds && name == "to" && text.size() == iso_date(0).size();
  return static_cast<Timestamp>(*time) + (is_whole_day ? kDay : 0);
}

answers::Period period_of(const Call& call, Timestamp usual = demand::kHistoryHours * answers::kHour) {
  return answers::kept_period(moment_in(call, "from"), moment_in(call, "to"), unix_time(), usual);
}

void write_hour(JsonWriter& out, const answers::MeasuredHour& hour) {
  out.field("time", hour.time).field("node", Symbol(hour.node)).field("cores", hour.cores);
  out.field("memory_mb", std::round(hour.memory_mb)).field("slowdown", hour.slowdown());
  out.field("out_of_memory", hour.is_out_of_memory).field("wait_measured", hour.is_wait_measured).array("top", [&] {
    for (const answers::BusyWorkload& each : hour.top)
      out.object([&] { out.field("workload", each.name).field("uuid", each.uuid).field("cores", each.cores); });
  });
}

Response timeline_response(const answers::History& history, answers::Period period) {
  return json_response(200, [&](JsonWriter& out) {
    out.field("name", history.name).field("gone", history.is_gone).field("from", period.from).field("to", period.to);
    out.array("hours", [&] {
      for (const answers::MeasuredHour& hour : history.hours) out.object([&] { write_hour(out, hour); });
    });
    out.array("moves", [&] {
      for (const answers::PastMove& move : history.moves) {
        out.object([&] {
          out.field("time", move.time).field("workload", move.workload).field("from", move.from);
          out.field("to", Symbol(move.to));
        });
      }
    });
    out.array("changes", [&] {
      for (const demand::Shift& shift : history.changes) {
        out.object([&] {
          out.field("time", shift.day * kDay).field("of", shift.what);
          out.field("before", shift.before).field("after", shift.after);
        });
      }
    });
  });
}

Outcome get_workload_timeline(Call& call) {
  const answers::Period period = period_of(call);
  return timeline_response(
      answers::workload_history(call.service.job<DemandTracker>(), call.fleet(), call.arguments[0], period), period);
}

Outcome get_node_timeline(Call& call) {
  const answers::Period period = period_of(call);
  const Node& node = require_node(call.fleet(), call.arguments[0]);
  return timeline_response(answers::node_history(call.service.job<DemandTracker>(), call.fleet(), node, period),
                           period);
}

Outcome get_report(Call& call) {
  const std::string format = lower(call.parameter("format").value_or("json"));
  if (format != "json" && format != "html") invalid("format: {} is neither json nor html.", quote(format));
  const answers::Period period = period_of(call, 7 * kDay);
  const TimeZone zone = asked_zone(call);
  const answers::Review review =
      answers::review_period(call.service.job<DemandTracker>(), call.service.telemetry(), call.fleet(), period);
  const answers::Report report = answers::write_report(review, call.fleet(), *call.config, period, zone,
                                                       call.parameter("timezone").value_or("UTC"));
  std::string page = answers::report_page(report);
  if (format == "html")
    return Response{
        200, {{"content-type", "text/html; charset=utf-8"}, {"x-content-type-options", "nosniff"}}, std::move(page)};
  return json_response(200, [&](JsonWriter& out) {
    out.field("from", period.from)
        .field("to", period.to)
        .field("title", report.title)
        .field("subtitle", report.subtitle);
    write_json(out.key("sections"), report.sections);
    out.field("html", page);
  });
}

const RouteRegistration kHistoryRoutes{
    {"GET", "/v1/workloads/{name}/timeline", get_workload_timeline, kRead, kSlow,
     "Show what was measured of a workload in each hour, and where", "from,to,timezone", "", "Timeline"},
    {"GET", "/v1/nodes/{name}/timeline", get_node_timeline, kRead, kSlow,
     "Show what was measured on a node in each hour, and who was busiest", "from,to,timezone", "", "Timeline"},
    {"GET", "/v1/report", get_report, kRead, kSlow, "Report on a period", "from,to,timezone,format", "", "Report"},
};

}  // namespace
}  // namespace berth::v1

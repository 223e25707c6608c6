#include "cli/client/answers.h"

#include <fstream>

#include "base/dates.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/client/output.h"
#include "http/url.h"

namespace berth::cli {
namespace {

constexpr ClientFlag kFromFlag{"--from", "TIME", "The start, such as 2026-01-06 or 2026-01-06T14:00"};
constexpr ClientFlag kToFlag{"--to", "TIME", "The end; a date includes that day (default: now)"};
constexpr ClientFlag kTimesFlag{"--timezone", "NAME", "The zone of these times, such as Europe/Berlin (default: UTC)"};

ClientStatus show_timeline(Remote& remote, const std::string& kind) {
  constexpr std::size_t kMostNamed = 3;
  const Json timeline =
      remote.call("GET", fmt::format("/v1/{}/{}/timeline{}", kind, percent_encode(remote.value("NAME")),
                                     remote.query("from,to,timezone")));
  if (remote.format() == "json") {
    print_fields(timeline, "json");
    return kDone;
  }
  const TimeZone zone = remote.value("--timezone").empty() ? TimeZone() : TimeZone(remote.value("--timezone"));
  const auto minute_of = [&](const Json& row) { return iso_time(zone.to_local(row["time"].integer())).substr(0, 16); };
  Json::Array hours = timeline["hours"].items();
  for (Json& hour : hours) {
    std::vector<std::string> busiest;
    for (const Json& each : hour["top"].items()) {
      if (busiest.size() < kMostNamed)
        busiest.push_back(fmt::format("{} ({:.1f} cores)", each["workload"].text(), each["cores"].number()));
    }
    add_cell(hour, kind == "nodes" ? "busiest" : "busiest_neighbours", join(busiest));
    std::vector<std::string> wait;
    if (!hour["cores"].is_null()) wait.emplace_back(hour["wait_measured"].is_true() ? "measured" : "inferred");
    if (hour["out_of_memory"].is_true()) wait.emplace_back("out of memory");
    add_cell(hour, "wait", join(wait));
    add_cell(hour, "hour", minute_of(hour));
  }
  print_rows(hours,
             kind == "nodes" ? "hour,cores,memory_mb:whole,slowdown:times,wait,busiest"
                             : "hour,node,cores,memory_mb:whole,slowdown:times,wait,busiest_neighbours",
             remote.format());
  if (remote.format() != "table") return kDone;
  for (const Json& move : timeline["moves"].items()) {
    print_line(fmt::format("At {}, {} {} {}{}.", minute_of(move), move["workload"].text(),
                           move["to"].is_null() ? "was released on" : "moved from", move["from"].text(),
                           move["to"].is_null() ? "" : " to " + move["to"].text()));
  }
  for (const Json& change : timeline["changes"].items()) {
    const bool is_cpu = change["of"].text() == "cores";
    print_line(fmt::format("On {0}, its use changed from {1:.{3}f} to {2:.{3}f} {4}.",
                           iso_date(change["time"].integer()), change["before"].number(), change["after"].number(),
                           is_cpu ? 2 : 0, is_cpu ? "cores" : "MB of memory"));
  }
  return kDone;
}

ClientStatus show_sizes(Remote& remote) {
  const std::string target = "/v1/advice/sizes" + remote.query("verdict,zone,project");
  print_rows(remote.list(target, "workloads"), "name,verdict,resources,suggested,reason", remote.format());
  if (remote.format() != "table") return kDone;
  const Json totals = remote.call("GET", target + "limit=1");
  print_line(fmt::format("Judged: {}. With under {} days of history: {}. All the advice would free {} vCPUs and {} MB.",
                         totals["judged"].integer(), totals["days_needed"].integer(),
                         totals["too_little_history"].integer(), totals["frees"]["VCPU"].integer(),
                         totals["frees"]["MEMORY_MB"].integer()));
  return kDone;
}

ClientStatus show_ratios(Remote& remote) {
  const Json advice = remote.call("GET", "/v1/advice/ratios" + remote.query("max-slowdown"));
  Json::Array rows;
  for (const Json& pool : advice["ratios"].items()) {
    for (const char* resource : {"VCPU", "MEMORY_MB"}) {
      Json::Object row = pool[resource].members();
      row.emplace_back("resource", std::string(resource));
      for (const char* key : {"zone", "type", "nodes", "measured"}) row.emplace_back(key, pool[key]);
      rows.emplace_back(std::move(row));
    }
  }
  print_rows(rows, "zone,type,nodes,measured,resource,configured:times,claimed:times,advised:times", remote.format());
  if (remote.format() == "table")
    print_line(fmt::format("These are predicted to keep the slowdown within {:.2f}× in the busiest hour.",
                           advice["max_slowdown"].number()));
  return kDone;
}

ClientStatus write_report(Remote& remote) {
  const Json report = remote.call("GET", "/v1/report" + remote.query("from,to,timezone"));
  const std::string path = remote.value("--out");
  if (!path.empty()) {
    if (!(std::ofstream(path) << report["html"].text() << std::flush))
      invalid("cannot write {}: {}", quote(path), std::generic_category().message(errno));
  } else if (remote.format() == "json") {
    print_fields(report, "json");
  } else {
    fmt::print("{}", report["html"].text());
  }
  return kDone;
}

}  // namespace

ClientVerb node_timeline_verb() {
  return {"timeline",
          "Show what was measured on a node in each hour, and who was busiest",
          {kNameArgument, kFromFlag, kToFlag, kTimesFlag},
          [](Remote& remote) { return show_timeline(remote, "nodes"); }};
}

ClientVerb workload_timeline_verb() {
  return {"timeline",
          "Show what was measured of a workload in each hour, and where",
          {kNameArgument, kFromFlag, kToFlag, kTimesFlag},
          [](Remote& remote) { return show_timeline(remote, "workloads"); }};
}

std::vector<ClientVerb> advice_verbs() {
  return {{"sizes",
           "List idle, oversized and undersized workloads",
           {{"--verdict", "VERDICT", "Only the idle, the oversized or the undersized"},
            kZoneFlag,
            kOnlyProjectFlag,
            kLimitFlag},
           show_sizes},
          {"ratios",
           "Advise allocation ratios for each zone and node type",
           {{"--max-slowdown", "TIMES", "The most that the busiest hour may cause (default: 1.1)"}},
           show_ratios}};
}

std::vector<ClientVerb> report_verbs() {
  return {{"write",
           "Write one page on a period, by default the last week",
           {kFromFlag, kToFlag, kTimesFlag, {"--out", "FILE", "The HTML file (default: standard output)"}},
           write_report}};
}

}  // namespace berth::cli

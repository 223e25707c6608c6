#include "cli/client/capacity.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/client/output.h"
#include "http/url.h"

namespace berth::cli {
namespace {

// Such as "count=2,VCPU=64,MEMORY_MB=524288,VCPU.allocation_ratio=4,zone=east".
Json paper_nodes(const std::string& text) {
  Json::Object fields;
  std::map<std::string, Json::Object> inventories;
  for (const std::string& pair : split_list(text)) {
    const auto parts = split_list(pair, "=");
    if (parts.size() != 2) invalid("--add: {} is not like count=2,VCPU=64,MEMORY_MB=524288", quote(pair));
    const std::string key = lower(parts[0]);
    const auto number = key == "zone" || key == "type" ? std::nullopt : parse_number(parts[1]);
    const Json value = number ? Json(*number) : Json(parts[1]);
    if (const std::size_t dot = key.find('.'); key == "count" || key == "zone" || key == "type") {
      fields.emplace_back(key, value);
    } else {
      inventories[upper(key.substr(0, dot))].emplace_back(dot == std::string::npos ? "total" : key.substr(dot + 1),
                                                          value);
    }
  }
  Json::Object resources;
  for (auto& [resource, inventory] : inventories) resources.emplace_back(resource, std::move(inventory));
  fields.emplace_back("resources", std::move(resources));
  return Json(std::move(fields));
}

std::string reservation_path(const Remote& remote) {
  return "/v1/reservations/" + percent_encode(remote.value("NAME"));
}

ClientStatus reserve_room(Remote& remote) {
  return show(remote, "PUT", reservation_path(remote) + remote.query("chain"), json_object([&](JsonWriter& out) {
                out.object("workload", [&] { write_shape(out, remote); });
                write_flags(out, remote, "start,end", "count");
              }));
}

ClientStatus count_fits(Remote& remote) {
  return show(remote, "POST", "/v1/capacity", json_object([&](JsonWriter& out) {
                out.object("workload", [&] { write_shape(out, remote); });
                write_flags(out, remote, "survive,chain", "growth,time-limit");
                out.array("add", [&] {
                  for (const std::string& each : remote.values("--add")) out.value(paper_nodes(each));
                });
                out.field("without", remote.values("--without"));
              }));
}

ClientStatus check_failover(Remote& remote) {
  const Json report = remote.call("GET", "/v1/capacity/failover" + remote.query("scope,chain"));
  if (remote.format() == "json") {
    print_fields(report, "json");
  } else if (remote.format() == "table" && report["holds"].is_true()) {
    fmt::print("Any one {} may fail.\n", report["scope"].text());
  } else {
    show_rows(remote, report["uncovered"].items(), "domain,certain,stranded");
  }
  return report["holds"].is_true() ? kDone : kRefused;
}

}  // namespace

std::vector<ClientVerb> capacity_verbs() {
  return {
      {"show",
       "Show each zone's use, and when it runs out",
       {},
       [](Remote& remote) {
         return show_rows(remote, remote.call("GET", "/v1/capacity/forecast")["forecasts"].items(),
                          "zone,resource,used,held,capacity,status,runs_out,earliest,latest,basis,days_missing");
       }},
      {"list",
       "List reservations",
       {},
       [](Remote& remote) {
         return show_rows(remote, remote.list("/v1/reservations?", "reservations"),
                          "name,state,count,drawn,held,start,end,project");
       }},
      {"reserve",
       "Hold room for workloads to come",
       {{"NAME", "TEXT", "The reservation's name"},
        kResourceFlag,
        {"--count", "N", "How many workloads (default: 1)"},
        {"--start", "TIME", "When they may draw on it (default: now)"},
        {"--end", "TIME", "When it lapses (default: never)"},
        kClassFlag,
        kZoneFlag,
        kProjectFlag,
        kChainFlag},
       reserve_room},
      {"cancel",
       "Give a reservation's room back",
       {{"NAME", "TEXT", "The reservation's name"}},
       [](Remote& remote) { return show(remote, "DELETE", reservation_path(remote)); }},
      {"preemptions",
       "List the workloads that wait for their victims to go",
       {},
       [](Remote& remote) {
         return show_rows(remote, remote.list("/v1/preemptions?", "preemptions"), "uuid,node,expires_at,victims");
       }},
      {"fits",
       "Count how many more of a workload fit",
       {kResourceFlag,
        kClassFlag,
        kZoneFlag,
        kProjectFlag,
        {"--survive", "SCOPE", "While any one node, zone or such label may fail"},
        {"--without", "NODE", "Leave this node out, and find its workloads other homes first"},
        {"--add", "KEY=VALUE,...", "Nodes on paper, such as count=2,VCPU=64,VCPU.allocation_ratio=4,MEMORY_MB=524288"},
        {"--growth", "FACTOR", "First let today's workloads grow in number, such as by 1.33"},
        {"--time-limit", "SECONDS", "How long the count may take (default: 5)"},
        kChainFlag},
       count_fits},
      {"failover",
       "Check that any one domain may fail",
       {{"--scope", "SCOPE", "node (default), zone or a label"}, kChainFlag},
       check_failover}};
}

}  // namespace berth::cli

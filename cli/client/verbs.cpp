#include "cli/client/verbs.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/client/answers.h"
#include "cli/client/capacity.h"
#include "cli/client/cloud.h"
#include "cli/client/history.h"
#include "cli/client/maintenance.h"
#include "cli/client/output.h"
#include "cli/client/plans.h"
#include "http/url.h"

namespace berth::cli {
namespace {

constexpr ClientFlag kFileArgument{"FILE", "TEXT", "CSV or JSON; - for standard input"};
constexpr ClientFlag kTableArgument{"FILE", "TEXT", "CSV, JSON or an .xlsx workbook; - for standard input"};
constexpr ClientFlag kSheetFlag{"--sheet", "NAME", "The sheet of the workbook to read"};
constexpr ClientFlag kLabelFlag{"--label", "KEY[=VALUE]", "Only nodes with this label"};
constexpr ClientFlag kPartFlag{"--name", "PART", "Only with this in the name"};
constexpr ClientFlag kNodeFlag{"--node", "NAME", "Only on this node"};

std::string node_path(const Remote& remote) { return "/v1/nodes/" + percent_encode(remote.value("NAME")); }
std::string workload_path(const Remote& remote) { return "/v1/workloads/" + percent_encode(remote.value("NAME")); }

ClientStatus upload(Remote& remote, const std::string& method, const std::string& target) {
  return show(remote, method, target, read_file(remote.value("FILE") == "-" ? "/dev/stdin" : remote.value("FILE")));
}

ClientStatus list_events(Remote& remote) {
  constexpr std::string_view kColumns = "id,time,kind,workload,node,subject,by,why";
  const std::string target = "/v1/events" + remote.query("workload,node,kind,before");
  const std::string limit = remote.value("--limit");
  Json page = remote.call("GET", target + "last=" + (limit.empty() ? "50" : percent_encode(limit)));
  print_rows(page["events"].items(), kColumns, remote.format());
  while (!remote.values("--follow").empty() && std::fflush(stdout) == 0) {
    page = remote.call("GET", fmt::format("{}wait=60&after={}", target, page["next"].integer()));
    if (!page["events"].items().empty()) print_rows(page["events"].items(), kColumns, remote.format(), false);
  }
  return kDone;
}

std::vector<ClientVerb> node_verbs() {
  return {
      {"list",
       "List nodes with their use, demand, memory in use and slowdown",
       {kZoneFlag,
        kLabelFlag,
        kPartFlag,
        {"--sort", "[-]KEY", "name, zone, workloads, use, demand, memory or slowdown"},
        kLimitFlag},
       [](Remote& remote) {
         return show_rows(remote, remote.list("/v1/overview" + remote.query("zone,label,name,sort"), "nodes"),
                          "name,zone,enabled,workloads,use:share,demand:share,memory:share,scarcest,worst_slowdown:"
                          "times,busiest,demand_now:share,last_sample");
       }},
      {"show", "Show a node", {kNameArgument}, [](Remote& remote) { return show(remote, "GET", node_path(remote)); }},
      node_timeline_verb(),
      {"neighbours",
       "Show who slows whom on a node",
       {kNameArgument},
       [](Remote& remote) {
         return show_rows(remote, remote.call("GET", node_path(remote) + "/interference")["workloads"].items(),
                          "name,vcpus,demand:cores,slowdown:times,inflicts:share,hurt_most_by,demand_at_peak:cores");
       }},
      {"import",
       "Add or update nodes; each keeps what the file does not mention",
       {kTableArgument, kSheetFlag},
       [](Remote& remote) { return upload(remote, "PATCH", "/v1/nodes" + remote.query("sheet")); }},
      {"drain",
       "Close a node, and plan to empty it",
       {kNameArgument, kSurviveFlag, kRetryFlag, kChainFlag},
       [](Remote& remote) { return ask_for_plan(remote, node_path(remote) + "/drain"); }},
      {"close",
       "Keep new workloads off a node",
       {kNameArgument},
       [](Remote& remote) { return show(remote, "PATCH", node_path(remote), R"({"enabled": false})"); }},
      {"open",
       "Let a node take workloads again, and call its drain off",
       {kNameArgument},
       [](Remote& remote) { return show(remote, "DELETE", node_path(remote) + "/drain"); }},
      {"delete", "Remove an empty node", {kNameArgument}, [](Remote& remote) {
         return show(remote, "DELETE", node_path(remote));
       }}};
}

std::vector<ClientVerb> workload_verbs() {
  return {{"list",
           "List workloads",
           {kNodeFlag,
            kZoneFlag,
            kLabelFlag,
            kOnlyProjectFlag,
            kClassFlag,
            kPartFlag,
            {"--sort", "[-]KEY", "name, node, class, project, vcpus, demand or slowdown"},
            kLimitFlag},
           [](Remote& remote) {
             return show_rows(
                 remote,
                 remote.list("/v1/workloads" + remote.query("node,zone,label,project,class,name,sort"), "workloads"),
                 "name,node,class,demand:cores,slowdown:times,resources");
           }},
          {"show",
           "Show a workload",
           {kNameArgument},
           [](Remote& remote) { return show(remote, "GET", workload_path(remote)); }},
          workload_timeline_verb(),
          {"stop",
           "Record that a workload is stopped; it keeps its claim",
           {kNameArgument},
           [](Remote& remote) { return show(remote, "PATCH", workload_path(remote), R"({"running": false})"); }},
          {"start",
           "Record that a workload runs again",
           {kNameArgument},
           [](Remote& remote) { return show(remote, "PATCH", workload_path(remote), R"({"running": true})"); }},
          {"import",
           "Record workloads that run; each keeps what the file does not mention",
           {kTableArgument,
            kSheetFlag,
            {"--replace", nullptr, "The file is the whole truth: release the workloads that it lacks"}},
           [](Remote& remote) { return upload(remote, "POST", "/v1/workloads" + remote.query("replace,sheet")); }},
          {"history",
           "Send samples, and wait until berth has learnt from them",
           {kFileArgument,
            {"--timezone", "NAME", "The zone of times without an offset, such as Europe/Berlin (default: UTC)"}},
           send_history},
          {"place",
           "Choose a node for a workload, and claim it",
           {kNameArgument,
            kResourceFlag,
            kClassFlag,
            kZoneFlag,
            kProjectFlag,
            kChainFlag,
            {"--dry-run", nullptr, "Claim nothing"}},
           [](Remote& remote) {
             return show(
                 remote, "POST", "/v1/schedule" + remote.query("chain,dry-run"),
                 json_object([&](JsonWriter& out) { write_shape(out.field("name", remote.value("NAME")), remote); }));
           }},
          {"delete", "Release a workload's claim", {kNameArgument}, [](Remote& remote) {
             return show(remote, "DELETE", workload_path(remote));
           }}};
}

}  // namespace

std::vector<ClientNoun> client_nouns() {
  const ClientVerb events{"list",
                          "List the newest events, 50 by default",
                          {{"--workload", "NAME", "Only this workload's"},
                           kNodeFlag,
                           {"--kind", "KIND,...", "Only these kinds"},
                           {"--before", "ID", "Only those before this event"},
                           kLimitFlag,
                           {"--follow", nullptr, "Then wait for more"}},
                          list_events};
  return {{"node", "Look at and manage a running berth's nodes", node_verbs()},
          {"workload", "Look at, record and place workloads", workload_verbs()},
          {"plan", "Make, follow and apply plans of moves", plan_verbs()},
          {"maintenance", "Empty every node once, in rounds", maintenance_verbs()},
          {"cloud", "Follow the mirror, the sync and the executor", cloud_verbs()},
          {"capacity", "Ask what fits, what may fail, and when room runs out", capacity_verbs()},
          {"advice", "Ask what to resize, and which allocation ratios to use", advice_verbs()},
          {"report", "Write a report that can be mailed", report_verbs()},
          {"events", "Show what happened, and who asked", {events}}};
}

int run_verb(const ClientVerb& verb, Arguments arguments) {
  try {
    Remote remote(std::move(arguments));
    return verb.run(remote);
  } catch (const CallFailure& failure) {
    print_line(fmt::format("berth: {}", failure.what()), stderr);
    return failure.status;
  }
}

}  // namespace berth::cli

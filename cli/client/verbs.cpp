#include "cli/client/verbs.h"

#include <thread>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/client/cloud.h"
#include "cli/client/history.h"
#include "cli/client/maintenance.h"
#include "cli/client/output.h"
#include "http/url.h"

namespace berth::cli {
namespace {

constexpr ClientFlag kNameArgument{"NAME", "TEXT", "Its name or UUID"};
constexpr ClientFlag kPlanArgument{"ID", "TEXT", "The plan's id, or last"};
constexpr ClientFlag kFileArgument{"FILE", "TEXT", "CSV or JSON; - for standard input"};
constexpr ClientFlag kTableArgument{"FILE", "TEXT", "CSV, JSON or an .xlsx workbook; - for standard input"};
constexpr ClientFlag kSheetFlag{"--sheet", "NAME", "The sheet of the workbook to read"};
constexpr ClientFlag kZoneFlag{"--zone", "ZONE", "Only in this zone"};
constexpr ClientFlag kLabelFlag{"--label", "KEY[=VALUE]", "Only nodes with this label"};
constexpr ClientFlag kPartFlag{"--name", "PART", "Only with this in the name"};
constexpr ClientFlag kNodeFlag{"--node", "NAME", "Only on this node"};
constexpr ClientFlag kLimitFlag{"--limit", "N", "Only so many"};
constexpr ClientFlag kResourceFlag{"--resource", "CLASS=N", "Such as VCPU=4; give one for each class"};
constexpr ClientFlag kClassFlag{"--class", "CLASS", "The workload's class"};
constexpr ClientFlag kProjectFlag{"--project", "NAME", "The workload's owner"};
constexpr ClientFlag kSurviveFlag{"--survive", "SCOPE",
                                  "The failure to keep room for: node (default), zone, a label or none"};
constexpr ClientFlag kRetryFlag{"--retry", nullptr, "Try again the moves that have failed lately"};
constexpr ClientFlag kChainFlag{"--chain", "NAME", "The chain that decides"};

std::string node_path(const Remote& remote) { return "/v1/nodes/" + percent_encode(remote.value("NAME")); }
std::string workload_path(const Remote& remote) { return "/v1/workloads/" + percent_encode(remote.value("NAME")); }

std::string plan_path(Remote& remote) {
  if (remote.value("ID") != "last") return "/v1/plans/" + percent_encode(remote.value("ID"));
  const Json::Array plans = remote.list("/v1/plans?", "plans");
  // The rebalancer may have made one since the user's own.
  const auto last = std::find_if(plans.rbegin(), plans.rend(), [](const Json& plan) {
    return plan["cause"].text() == "request" || plan["cause"].text() == "maintenance";
  });
  if (last == plans.rend()) throw CallFailure("nobody has asked for a plan yet", kNotFound);
  return "/v1/plans/" + (*last)["id"].text();
}

ClientStatus show(Remote& remote, const std::string& method, const std::string& target, std::string body = {}) {
  if (const Json reply = remote.call(method, target, std::move(body)); !reply.is_null())
    print_fields(reply, remote.format());
  return kDone;
}

ClientStatus show_rows(const Remote& remote, const Json::Array& rows, std::string_view columns) {
  print_rows(rows, columns, remote.format());
  return kDone;
}

ClientStatus upload(Remote& remote, const std::string& method, const std::string& target) {
  return show(remote, method, target, read_file(remote.value("FILE") == "-" ? "/dev/stdin" : remote.value("FILE")));
}

// The flags that were given, as fields.
void write_flags(JsonWriter& out, const Remote& remote, std::string_view texts, std::string_view numbers = {}) {
  for (const std::string& flag : split_list(fmt::format("{},{}", texts, numbers))) {
    const std::string value = remote.value("--" + flag);
    const std::string key = join(split_list(flag, "-"), "_");
    const auto number = std::ranges::count(split_list(numbers), flag) > 0 ? parse_number(value) : std::nullopt;
    if (!value.empty()) number ? out.field(key, *number) : out.field(key, value);
  }
}

void write_shape(JsonWriter& out, const Remote& remote) {
  if (remote.values("--resource").empty()) invalid("give its size, as in --resource VCPU=4 --resource MEMORY_MB=8192");
  out.object("resources", [&] {
    for (const std::string& each : remote.values("--resource")) {
      const std::size_t mark = each.find('=');
      const auto amount = mark != std::string::npos ? parse_integer(each.substr(mark + 1)) : std::nullopt;
      if (!amount) invalid("--resource: {} is not like VCPU=4", quote(each));
      out.field(upper(each.substr(0, mark)), *amount);
    }
  });
  write_flags(out, remote, "class,zone,project");
}

std::int64_t moves_in(const Json& plan, std::string_view state) {
  return std::ranges::count(plan["moves"].items(), state, [](const Json& move) { return move["state"].text(); });
}

ClientStatus show_plan(const Remote& remote, const Json& plan) {
  const bool is_table = remote.format() == "table";
  if (is_table) {
    print_line(fmt::format("Plan {}, for {}{}. {}", plan["id"].text(), plan["goal"].text(),
                           plan["applied"].is_true() ? ", applied" : "", plan["reason"].text()));
    if (!plan["approved_by"].is_null())
      print_line(fmt::format("It is {}. It was approved by {}.", plan["state"].text(), plan["approved_by"].text()));
    if (!plan["waits_for"].is_null()) print_line("It waits, as " + plan["waits_for"].text());
    if (plan["stale"].is_true()) print_line("Stale: " + plan["stale_reason"].text());
    for (const auto& [name, why] : plan["stranded"].members())
      print_line(fmt::format("Stays: {}: {}", name, why.text()));
    for (const Json& move : plan["moves"].items()) {
      if (!move["detail"].is_null())
        print_line(fmt::format("The move of {} is {}: {}", move["workload"].text(), move["state"].text(),
                               move["detail"].text()));
    }
    for (const Json& node : plan["switch_off"].items()) print_line("Can be switched off: " + node.text());
    if (const Json& measured = plan["outcome"]["measured"]; !measured.is_null())
      fmt::print("Measured wait: {:.1f}% before, {:.1f}% after\n", measured["before"]["wait"].number(),
                 measured["after"]["wait"].number());
  }
  remote.format() == "json"
      ? print_fields(plan, "json")
      : print_rows(plan["moves"].items(), "wave,workload,from,to,why,gain,state,reason", remote.format());
  return plan["drains"].is_true() && !plan["stranded"].members().empty() ? kRefused : kDone;
}

ClientStatus ask_for_plan(Remote& remote, const std::string& target) {
  return show_plan(remote, remote.call("POST", target, json_object([&](JsonWriter& out) {
                                         write_flags(out, remote, "goal,chain,survive,reserve",
                                                     "max-moves,max-slowdown,time-limit,count");
                                         if (!remote.values("--resource").empty())
                                           out.object("workload", [&] { write_shape(out, remote); });
                                         out.field("retry", !remote.values("--retry").empty());
                                       })));
}

ClientStatus list_plans(Remote& remote) {
  Json::Array plans = remote.list("/v1/plans?", "plans");
  for (Json& plan : plans) {
    const std::string progress = fmt::format("{} of {}", moves_in(plan, "done"), plan["moves"].items().size());
    std::get<Json::Object>(plan.value()).emplace_back("done", progress);
  }
  return show_rows(remote, plans, "id,time,goal,cause,done,before,after");
}

ClientStatus await_plan(Remote& remote) {
  const std::string path = plan_path(remote);
  for (std::int64_t told = -1;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    const Json plan = remote.call("GET", path);
    const std::int64_t left = moves_in(plan, "waiting") + moves_in(plan, "running");
    if (std::exchange(told, left) != left)
      fmt::print(stderr, "{} of {} moves are left\n", left, plan["moves"].items().size());
    if (left > 0 && (!plan["stale"].is_true() || !plan["approved_by"].is_null())) continue;
    const ClientStatus status = show_plan(remote, plan);
    return left + moves_in(plan, "failed") > 0 ? kRefused : status;
  }
}

ClientStatus list_events(Remote& remote) {
  constexpr std::string_view kColumns = "id,time,kind,workload,node,subject,by,why";
  const std::string target = "/v1/events" + remote.query("workload,node,kind");
  const std::string limit = remote.value("--limit");
  Json page = remote.call("GET", target + "last=" + (limit.empty() ? "50" : percent_encode(limit)));
  print_rows(page["events"].items(), kColumns, remote.format());
  while (!remote.values("--follow").empty() && std::fflush(stdout) == 0) {
    page = remote.call("GET", fmt::format("{}wait=60&after={}", target, page["next"].integer()));
    if (!page["events"].items().empty()) print_rows(page["events"].items(), kColumns, remote.format(), false);
  }
  return kDone;
}

ClientStatus count_fits(Remote& remote) {
  return show(remote, "POST", "/v1/capacity", json_object([&](JsonWriter& out) {
                out.object("workload", [&] { write_shape(out, remote); });
                write_flags(out, remote, "survive,chain");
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
                          "name,zone,enabled,workloads,use,demand,memory,scarcest,worst_slowdown,busiest");
       }},
      {"show", "Show a node", {kNameArgument}, [](Remote& remote) { return show(remote, "GET", node_path(remote)); }},
      {"neighbours",
       "Show who slows whom on a node",
       {kNameArgument},
       [](Remote& remote) {
         return show_rows(remote, remote.call("GET", node_path(remote) + "/interference")["workloads"].items(),
                          "name,vcpus,demand,slowdown,inflicts,hurt_most_by");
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
            {"--project", "NAME", "Only this project's"},
            kClassFlag,
            kPartFlag,
            {"--sort", "[-]KEY", "name, node, class, project, vcpus, demand or slowdown"},
            kLimitFlag},
           [](Remote& remote) {
             return show_rows(
                 remote,
                 remote.list("/v1/workloads" + remote.query("node,zone,label,project,class,name,sort"), "workloads"),
                 "name,node,class,demand,slowdown,resources");
           }},
          {"show",
           "Show a workload",
           {kNameArgument},
           [](Remote& remote) { return show(remote, "GET", workload_path(remote)); }},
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

std::vector<ClientVerb> plan_verbs() {
  return {{"list", "List recent plans", {}, list_plans},
          {"show",
           "Show a plan's moves and outcome",
           {kPlanArgument},
           [](Remote& remote) { return show_plan(remote, remote.call("GET", plan_path(remote))); }},
          {"create",
           "Plan moves; nothing moves yet",
           {{"--goal", "GOAL", "slowdown (default), balance, consolidate, defragment or repair"},
            {"--resource", "CLASS=N", "For defragment: the size to make room for, such as VCPU=16"},
            {"--count", "N", "For defragment: how many more should fit (default: as many as can)"},
            {"--reserve", "NAME", "For defragment: hold the room as a reservation"},
            {"--max-moves", "N", "The budget (default: 20)"},
            {"--max-slowdown", "TIMES", "The most that balance or consolidate may cause"},
            {"--time-limit", "SECONDS", "How long the search may take (default: 1.5)"},
            kSurviveFlag,
            kRetryFlag,
            kChainFlag},
           [](Remote& remote) { return ask_for_plan(remote, "/v1/plans"); }},
          {"apply",
           "Record a plan's moves as done; it migrates nothing",
           {kPlanArgument,
            {"--skip-stale", nullptr, "Leave out the moves that no longer hold"},
            {"--force", nullptr, "Rewrite claims that Nova or Kubernetes owns too"}},
           [](Remote& remote) {
             return show_plan(
                 remote, remote.call("POST", plan_path(remote) + "/apply" + remote.query("skip-stale,force"), "{}"));
           }},
          {"approve",
           "Hand a plan to the executor, which then migrates its workloads",
           {kPlanArgument},
           [](Remote& remote) { return show_plan(remote, remote.call("POST", plan_path(remote) + "/approve", "{}")); }},
          {"cancel",
           "Start no more of a plan's moves, and abort those that can be",
           {kPlanArgument},
           [](Remote& remote) { return show_plan(remote, remote.call("POST", plan_path(remote) + "/cancel", "{}")); }},
          {"undo",
           "Plan to take back the moves that a plan has made",
           {kPlanArgument},
           [](Remote& remote) { return show_plan(remote, remote.call("POST", plan_path(remote) + "/undo", "{}")); }},
          {"wait", "Follow a plan until its executor is done", {kPlanArgument}, await_plan}};
}

std::vector<ClientVerb> capacity_verbs() {
  return {{"show",
           "Show each zone's use, and when it runs out",
           {},
           [](Remote& remote) {
             return show_rows(remote, remote.call("GET", "/v1/capacity/forecast")["forecasts"].items(),
                              "zone,resource,used,held,capacity,status,runs_out,earliest,latest");
           }},
          {"list",
           "List reservations",
           {},
           [](Remote& remote) {
             return show_rows(remote, remote.list("/v1/reservations?", "reservations"),
                              "name,state,count,drawn,held,start,end");
           }},
          {"fits",
           "Count how many more of a workload fit",
           {kResourceFlag,
            kClassFlag,
            kZoneFlag,
            kProjectFlag,
            {"--survive", "SCOPE", "While any one node, zone or such label may fail"},
            {"--without", "NODE", "Leave this node out, and find its workloads other homes first"},
            kChainFlag},
           count_fits},
          {"failover",
           "Check that any one domain may fail",
           {{"--scope", "SCOPE", "node (default), zone or a label"}, kChainFlag},
           check_failover}};
}

}  // namespace

std::vector<ClientNoun> client_nouns() {
  const ClientVerb events{"list",
                          "List the newest events, 50 by default",
                          {{"--workload", "NAME", "Only this workload's"},
                           kNodeFlag,
                           {"--kind", "KIND,...", "Only these kinds"},
                           kLimitFlag,
                           {"--follow", nullptr, "Then wait for more"}},
                          list_events};
  return {{"node", "Look at and manage a running berth's nodes", node_verbs()},
          {"workload", "Look at, record and place workloads", workload_verbs()},
          {"plan", "Make, follow and apply plans of moves", plan_verbs()},
          {"maintenance", "Empty every node once, in rounds", maintenance_verbs()},
          {"cloud", "Follow the mirror, the sync and the executor", cloud_verbs()},
          {"capacity", "Ask what fits, what may fail, and when room runs out", capacity_verbs()},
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

#include "cli/client/plans.h"

#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "cli/client/output.h"
#include "http/url.h"

namespace berth::cli {
namespace {

constexpr ClientFlag kPlanArgument{"ID", "TEXT", "The plan's id, or last"};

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

std::int64_t moves_in(const Json& plan, std::string_view state) {
  return std::ranges::count(plan["moves"].items(), state, [](const Json& move) { return move["state"].text(); });
}

// A gain is a fall in the chain's cost, which has no unit that a person knows. So a table shows each move's share of
// it, and only for a plan that seeks it.
void print_moves(const Json& plan, std::string_view format) {
  Json::Array moves = plan["moves"].items();
  if (format != "table") return print_rows(moves, "wave,workload,from,to,why,gain,state,reason", format);
  if (!plan["score"].is_null() || plan["drains"].is_true() || plan["gain"].number() <= 0)
    return print_rows(moves, "wave,workload,from,to,why,state,reason", format);
  for (Json& move : moves) add_cell(move, "share_of_gain", Json(move["gain"].number() / plan["gain"].number()));
  print_rows(moves, "wave,workload,from,to,why,share_of_gain:share,state,reason", format);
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
    print_line(fmt::format("Predicted mean slowdown: {:.3f}× before, {:.3f}× after.", plan["before"].number(),
                           plan["after"].number()));
    if (const Json& score = plan["score"]; !score.is_null())
      print_line(fmt::format("The goal's own score, {}: {:.4g} before, {:.4g} after.", score["name"].text(),
                             score["before"].number(), score["after"].number()));
    if (const Json& measured = plan["outcome"]["measured"];
        !measured["before"]["wait"].is_null() && !measured["after"]["wait"].is_null())
      fmt::print("Measured wait: {:.1f}% before, {:.1f}% after\n", measured["before"]["wait"].number(),
                 measured["after"]["wait"].number());
  }
  remote.format() == "json" ? print_fields(plan, "json") : print_moves(plan, remote.format());
  return plan["drains"].is_true() && !plan["stranded"].members().empty() ? kRefused : kDone;
}

ClientStatus list_plans(Remote& remote) {
  Json::Array plans = remote.list("/v1/plans?", "plans");
  for (Json& plan : plans) {
    const bool was_overtaken = !plan["taken_up"].is_true() && moves_in(plan, "done") > 0;
    const std::string progress = fmt::format("{} of {}{}", moves_in(plan, "done"), plan["moves"].items().size(),
                                             was_overtaken ? " by other means" : "");
    add_cell(plan, "done", progress);
  }
  return show_rows(remote, plans, "id,time,goal,cause,done,before:times,after:times");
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

}  // namespace

ClientStatus ask_for_plan(Remote& remote, const std::string& target) {
  return show_plan(remote, remote.call("POST", target, json_object([&](JsonWriter& out) {
                                         write_flags(out, remote, "goal,chain,survive,reserve",
                                                     "max-moves,max-slowdown,time-limit,count");
                                         if (!remote.values("--resource").empty())
                                           out.object("workload", [&] { write_shape(out, remote); });
                                         out.field("retry", !remote.values("--retry").empty());
                                       })));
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

}  // namespace berth::cli

#include "cli/client/maintenance.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/client/output.h"
#include "http/url.h"

namespace berth::cli {
namespace {

std::string maintenance_path(Remote& remote) {
  if (remote.value("ID") != "last") return "/v1/maintenance/" + percent_encode(remote.value("ID"));
  const Json::Array all = remote.list("/v1/maintenance?", "maintenance");
  if (all.empty()) throw CallFailure("there has been no maintenance yet", kNotFound);
  return "/v1/maintenance/" + all.back()["id"].text();
}

ClientStatus show_maintenance(const Remote& remote, const Json& maintenance, bool is_stored = true) {
  if (remote.format() == "json") {
    print_fields(maintenance, "json");
    return kDone;
  }
  if (remote.format() == "table") {
    if (is_stored)
      print_line(fmt::format("Maintenance {} is {}.", maintenance["id"].text(), maintenance["state"].text()));
    print_line(fmt::format("These rounds copy {} GB, in about {} minutes.", maintenance["copied_mb"].integer() / 1024,
                           (maintenance["seconds"].integer() + 59) / 60));
    for (const Json& node : maintenance["out"].items())
      print_line("Closed until it is said to be done: " + node.text());
    for (const auto& [node, why] : maintenance["left"].members())
      print_line(fmt::format("Left out: {}: {}", node, why.text()));
  }
  Json::Array rows;
  for (const Json& round : maintenance["rounds"].items()) {
    rows.emplace_back(Json::Object{{"round", Json(std::ssize(rows) + 1)},
                                   {"moves", Json(std::ssize(round["moves"].items()))},
                                   {"plan", round["plan"]},
                                   {"nodes", round["nodes"]}});
  }
  print_rows(rows, "round,moves,plan,nodes", remote.format());
  return kDone;
}

ClientStatus ask_for_maintenance(Remote& remote, bool starts) {
  const std::string body = json_object([&](JsonWriter& out) {
    if (!remote.values("--node").empty()) out.field("nodes", remote.values("--node"));
    for (const std::string key : {"zone", "survive"}) {
      if (!remote.value("--" + key).empty()) out.field(key, remote.value("--" + key));
    }
    if (const std::string text = remote.value("--max-at-once"); !text.empty()) {
      const auto count = parse_integer(text);
      if (!count) invalid("--max-at-once: {} is no whole number", quote(text));
      out.field("max_at_once", *count);
    }
  });
  return show_maintenance(
      remote, remote.call("POST", starts ? "/v1/maintenance" : "/v1/maintenance?dry_run=true", body), starts);
}

}  // namespace

std::vector<ClientVerb> maintenance_verbs() {
  constexpr ClientFlag kId{"ID", "TEXT", "The maintenance's id, or last"};
  const std::vector<ClientFlag> scope{
      {"--node", "NAME", "Only this node; give one for each (default: all)"},
      {"--zone", "ZONE", "Only in this zone"},
      {"--max-at-once", "N", "The most nodes in a round (default: 1)"},
      {"--survive", "SCOPE", "The failure to keep room for: node (default), zone, a label or none"}};
  return {{"plan", "Show the rounds that a maintenance would take", scope,
           [](Remote& remote) { return ask_for_maintenance(remote, false); }},
          {"start", "Close the first round's nodes, and plan to empty them", scope,
           [](Remote& remote) { return ask_for_maintenance(remote, true); }},
          {"list",
           "List maintenances",
           {},
           [](Remote& remote) {
             print_rows(remote.list("/v1/maintenance?", "maintenance"), "id,time,state,out", remote.format());
             return kDone;
           }},
          {"show",
           "Show the rounds so far",
           {kId},
           [](Remote& remote) { return show_maintenance(remote, remote.call("GET", maintenance_path(remote))); }},
          {"approve",
           "Hand every round to the executor",
           {kId},
           [](Remote& remote) {
             return show_maintenance(remote, remote.call("POST", maintenance_path(remote) + "/approve", "{}"));
           }},
          {"done",
           "Say that a node is back; after a round's last, the next begins",
           {kId, {"NAME", "TEXT", "The node"}},
           [](Remote& remote) {
             return show_maintenance(remote, remote.call("POST",
                                                         fmt::format("{}/nodes/{}/done", maintenance_path(remote),
                                                                     percent_encode(remote.value("NAME"))),
                                                         "{}"));
           }},
          {"cancel", "Call a maintenance off", {kId}, [](Remote& remote) {
             const std::string path = maintenance_path(remote);
             remote.call("DELETE", path);
             return show_maintenance(remote, remote.call("GET", path));
           }}};
}

}  // namespace berth::cli

#include "cli/client/cloud.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/client/output.h"
#include "http/url.h"

namespace berth::cli {
namespace {

ClientStatus show_cloud(const Remote& remote, const Json& cloud) {
  const Json& executor = cloud["executor"];
  const auto& sources = cloud["sources"].items();
  const bool is_well = std::ranges::all_of(sources, [](const Json& each) { return each["up"].is_true(); }) &&
                       executor["halted"].is_null() && executor["paused"].is_null();
  if (remote.format() != "table") {
    remote.format() == "json" ? print_fields(cloud, "json")
                              : print_rows(sources, "name,up,lag,requests,problem", remote.format());
    return is_well ? kDone : kRefused;
  }
  for (const Json& source : sources) {
    const std::string age = source["lag"].is_null()
                                ? "has not been read yet"
                                : fmt::format("was read {} seconds ago, with {} requests", source["lag"].integer(),
                                              source["requests"].integer());
    print_line(fmt::format("[{}] {}.", source["name"].text(), age));
    for (const auto& [key, label] : {std::pair("problem", "Problem"), std::pair("warning", "Warning")}) {
      if (!source[key].is_null()) print_line(fmt::format("  {}: {}", label, source[key].text()));
    }
  }
  print_line(fmt::format("The executor's mode is {}, and {} moves are running.", executor["mode"].text(),
                         executor["running"].integer()));
  if (!executor["enabled"].is_true())
    print_line(fmt::format("  The stop switch is thrown{}{}", executor["halted"].is_null() ? "." : ": ",
                           executor["halted"].text()));
  if (!executor["paused"].is_null()) print_line("  No move starts, as " + executor["paused"].text());
  return is_well ? kDone : kRefused;
}

ClientStatus set_switch(Remote& remote, bool is_enabled) {
  remote.call("PUT", "/v1/rebalancer", json_object([&](JsonWriter& out) { out.field("enabled", is_enabled); }));
  show_cloud(remote, remote.call("GET", "/v1/cloud"));
  return kDone;
}

// The members that berth can hold, in order.
std::string metadata_text(const std::string& aggregate, const Json& metadata) {
  constexpr std::size_t kLongest = 255;
  std::map<std::string, std::string> kept;
  for (const auto& [key, value] : metadata.members()) {
    const auto fits = [](const std::string& text) { return text.size() <= kLongest && printable(text) == text; };
    if (!key.empty() && fits(key) && value.as<std::string>() != nullptr && fits(value.text())) {
      kept[key] = value.text();
    } else {
      print_line(fmt::format("{}: skipping {}, which berth cannot hold", aggregate, quote(key)), stderr);
    }
  }
  return json_object([&](JsonWriter& out) {
    for (const auto& [key, value] : kept) out.field(key, value);
  });
}

ClientStatus import_aggregates(Remote& remote) {
  const Json saved =
      Json::parse(decode_text(read_file(remote.value("FILE") == "-" ? "/dev/stdin" : remote.value("FILE"))));
  const auto is_aggregate = [](const Json& each) { return Uuid::parse(each["uuid"].text()) && each.find("metadata"); };
  if (saved.find("aggregates") == nullptr || !std::ranges::all_of(saved["aggregates"].items(), is_aggregate))
    invalid(R"(expected {{"aggregates": [{{"uuid": ..., "metadata": {{...}}}}]}}, as from microversion 2.41 on)");
  std::map<std::string, std::string> held;
  for (const Json& each : remote.list("/v1/aggregates?", "aggregates"))
    held[each["uuid"].text()] = metadata_text(each["uuid"].text(), each["metadata"]);
  std::map<std::string, std::string> wanted;
  for (const auto& [uuid, metadata] : remote.values("--prune").empty() ? decltype(held)() : held) wanted[uuid] = "{}";
  for (const Json& each : saved["aggregates"].items())
    wanted[each["uuid"].text()] = metadata_text(each["uuid"].text(), each["metadata"]);
  const bool is_dry_run = !remote.values("--dry-run").empty();
  std::size_t changed = 0;
  for (const auto& [uuid, metadata] : wanted) {
    if (metadata == (held.contains(uuid) ? held[uuid] : "{}")) continue;
    if (!is_dry_run) remote.call("PUT", "/v1/aggregates/" + percent_encode(uuid), R"({"metadata":)" + metadata + '}');
    print_line(uuid + ' ' + metadata);
    ++changed;
  }
  print_line(fmt::format("{} of {} aggregates {}", changed, wanted.size(), is_dry_run ? "would change" : "changed"));
  return kDone;
}

}  // namespace

std::vector<ClientVerb> cloud_verbs() {
  return {{"show",
           "Show how far behind the cloud berth is, and what the executor does",
           {},
           [](Remote& remote) { return show_cloud(remote, remote.call("GET", "/v1/cloud")); }},
          {"sync",
           "Read the cloud now, and wait until that is done",
           {},
           [](Remote& remote) { return show_cloud(remote, remote.call("POST", "/v1/cloud/sync", "{}")); }},
          {"stop",
           "Throw the stop switch: no move starts, and the rebalancer plans nothing",
           {},
           [](Remote& remote) { return set_switch(remote, false); }},
          {"resume", "Release the stop switch", {}, [](Remote& remote) { return set_switch(remote, true); }},
          {"aggregates",
           "Copy aggregates' metadata from a saved reply to Nova's GET /os-aggregates",
           {{"FILE", "TEXT", "JSON; - for standard input"},
            {"--prune", nullptr, "Also clear the metadata of aggregates that the file lacks"},
            {"--dry-run", nullptr, "Print the changes, and make none"}},
           import_aggregates}};
}

}  // namespace berth::cli

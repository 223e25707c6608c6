#include "api/route.h"
#include "api/v1/decision_json.h"
#include "api/v1/workload_json.h"
#include "base/text.h"
#include "service/input/node_csv.h"
#include "service/ledger/cloud_records.h"
#include "service/ledger/expectations.h"
#include "service/placing/batch.h"
#include "service/placing/placer.h"
#include "service/scheduler/ranking.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kExplainedNodes = 100;
constexpr std::size_t kLongestKeptBody = 1024;

PlacementRequest read_options(const Call& call) {
  return {.origin = call.origin,
          .config = call.config,
          .chain = &call.config->chain(call.parameter("chain").value_or("")),
          .dry_run = call.flag("dry_run"),
          .explained = call.flag("explain") ? kExplainedNodes : 0,
          .cancellation = call.request.cancellation,
          .body = call.request.body.size() <= kLongestKeptBody ? call.request.body : ""};
}

Response render(Call& call, std::span<const Decision> decisions, bool is_batch) {
  const Decision& first = decisions.front();
  if (first.is_refusal()) return refusal_response(first, call.request_id());
  call.log_note = fmt::format(" {} on {}{}", quote(first.name), quote(first.options.front().node),
                              decisions.size() > 1 ? fmt::format(", and {} more", decisions.size() - 1) : "");
  const bool claimed = !call.flag("dry_run") && !std::ranges::all_of(decisions, &Decision::repeated);
  int status = claimed ? 201 : 200;
  if (!first.victims.empty() && !call.flag("dry_run")) status = 202;
  const Detail detail{.explanation = call.flag("explain"), .providers = true};
  return json_response(status, [&](JsonWriter& out) {
    is_batch ? write_batch(out, decisions, detail) : write_decision(out, first, detail);
  });
}

Deferred place_and_render(Call& call, PlacementRequest request) {
  if (call.config->mirror.is_on() && !request.dry_run) refuse_as_mirrored();
  const bool queues = !request.dry_run && !request.is_batch;
  auto start = [&call, request = std::move(request)](Respond respond) mutable {
    auto answer = [&call, is_batch = request.is_batch, respond = std::move(respond)](
                      const std::exception_ptr& error, std::span<const Decision> decisions) {
      respond(error, error ? Response() : render(call, decisions, is_batch));
    };
    call.service.placer().place(std::move(request), std::move(answer));
  };
  return {.start = std::move(start), .queues_body = queues};
}

Outcome post_schedule(Call& call) {
  PlacementRequest request = read_options(call);
  const Json json = call.json();
  request.workloads.push_back(read_workload(Field(json)));
  if (call.flag("preempt")) request.preempts_for = json.dump();
  return place_and_render(call, std::move(request));
}

Outcome post_batch(Call& call) {
  PlacementRequest request = read_options(call);
  request.is_batch = true;
  const Json json = call.json();
  const Field body(json);
  body.allow({"workloads"});
  for (const auto& item : body.at("workloads").items(kMaxBatch)) request.workloads.push_back(read_workload(item));
  if (request.workloads.empty()) body.at("workloads").reject("needs at least one workload.");
  return place_and_render(call, std::move(request));
}

Outcome post_rank(Call& call) {
  const PlacementRequest options = read_options(call);
  const Json json = call.json();
  const Field body(json);
  body.allow({"workload", "nodes", "remember"});
  const Workload workload = read_workload(body.at("workload"));
  std::vector<std::string> offered;
  if (const auto nodes = body.find("nodes")) {
    for (const auto& node : nodes->items(kMaxNodesAtOnce)) offered.push_back(node.text());
  } else {
    call.fleet().for_each_node([&](const Node& node) { offered.push_back(node.root().name); });
  }
  const OfferRanking ranking = rank_offer(call.fleet(), *options.chain, workload, offered);
  Response response = json_response(200, [&](JsonWriter& out) {
    out.array("nodes", [&] {
      for (const auto& option : ranking.decision.options) {
        out.object([&] { out.field("node", option.node).field("cost", option.cost); });
      }
    });
    out.object("rejected", [&] {
      for (const auto& [node, reason] : ranking.rejected) out.field(node, reason);
      for (const auto& node : ranking.unknown) out.field(node, "unknown: berth has no such node");
    });
    if (options.explained > 0) write_explanation(out, ranking.decision);
  });
  if (const auto remember = body.find("remember"); !remember || !remember->flag() || options.dry_run) return response;
  return WriteJob([workload, response = std::move(response)](Transaction& transaction) mutable {
    expect_workload(transaction, workload);
    return std::move(response);
  });
}

const RouteRegistration kSchedulingRoutes{
    {"POST", "/v1/schedule", post_schedule, kSchedule, kQuick, "Choose a node for a workload, and claim it",
     "chain,dry_run,explain,preempt", "Workload", "Placement", 201},
    {"POST", "/v1/schedule/batch", post_batch, kSchedule, kBulk, "Place several workloads jointly, all or none",
     "chain,dry_run,explain", "Batch", "Placements", 201},
    {"POST", "/v1/rank", post_rank, kSchedule, kBulk, "Rank nodes for a workload, claiming nothing",
     "chain,dry_run,explain", "RankRequest", "Ranking"},
};

}  // namespace
}  // namespace berth::v1

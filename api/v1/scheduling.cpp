#include "api/v1/decision_json.h"
#include "api/v1/handlers.h"
#include "api/v1/workload_json.h"
#include "core/text.h"
#include "service/clock.h"
#include "service/concurrency/arbiter.h"
#include "service/expectations.h"
#include "service/fleet_csv.h"
#include "service/scheduler/batch.h"
#include "service/scheduler/ranking.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kExplainedNodes = 100;

struct Mode {
  const Chain* chain;
  bool dry_run;
  bool explain;

  explicit Mode(const Call& call)
      : chain(&call.config->chain(call.parameter("chain").value_or(""))),
        dry_run(call.flag("dry_run")),
        explain(call.flag("explain")) {}

  [[nodiscard]] std::size_t explained() const { return explain ? kExplainedNodes : 0; }
};

Response answer(Call& call, const Mode& mode, const Fleet& fleet, std::vector<Decision> decisions, bool is_batch) {
  const Decision& first = decisions.front();
  const bool claimed = !mode.dry_run && !std::ranges::all_of(decisions, &Decision::repeated);
  Response response;
  if (first.is_refusal()) {
    response = refusal_response(first, call.request_id());
  } else {
    response = json_response(claimed ? 201 : 200, [&](JsonWriter& out) {
      is_batch ? write_batch(out, decisions, mode.explain, &fleet) : write_decision(out, first, mode.explain, &fleet);
    });
  }
  call.on_success = [&call,
                     entry = DecisionLog::Entry{call.id, unix_time(), mode.dry_run, std::move(decisions)}]() mutable {
    call.service.record(std::move(entry));
  };
  return response;
}

Outcome claim_or_rehearse(Call& call, const Mode& mode, WriteJob job) {
  return mode.dry_run ? Outcome(call.rehearse(job)) : Outcome(std::move(job));
}

Response answer_one(Call& call, const Mode& mode, const Fleet& fleet, Decision decision) {
  std::vector<Decision> decisions;
  decisions.push_back(std::move(decision));
  return answer(call, mode, fleet, std::move(decisions), false);
}

WriteJob attempt_placement(Call& call, const Mode& mode, Workload workload) {
  // Not the call's own snapshot, which would keep old pages alive until the reply.
  const Snapshot snapshot = call.service.writer().snapshot();
  return
      [&call, mode,
       attempt = std::make_shared<Arbiter::Attempt>(call.service.arbiter(), *call.config, *snapshot, *mode.chain,
                                                    std::move(workload), mode.explained())](Transaction& transaction) {
        Response response = answer_one(call, mode, transaction.fleet(), attempt->decide(transaction));
        call.on_success = [attempt, record = std::move(call.on_success)] {
          attempt->finish();
          record();
        };
        return response;
      };
}

}  // namespace

Outcome post_schedule(Call& call) {
  const Mode mode(call);
  Workload workload = read_workload(Field(call.json()));
  if (mode.dry_run) {
    return call.rehearse([&](Transaction& transaction) {
      return answer_one(call, mode, transaction.fleet(),
                        schedule(transaction, *mode.chain, workload, mode.explained()));
    });
  }
  if (call.config->scheduler.concurrency != Concurrency::kPessimistic)
    return attempt_placement(call, mode, std::move(workload));
  return WriteJob([&call, mode, workload = std::move(workload), queued = Stopwatch()](Transaction& transaction) {
    return answer_one(
        call, mode, transaction.fleet(),
        call.service.arbiter().scan(transaction, *mode.chain, workload, mode.explained(), queued.seconds()));
  });
}

Outcome post_batch(Call& call) {
  const Mode mode(call);
  const Json json = call.json();
  const Field body(json);
  body.allow({"workloads"});
  std::vector<Workload> workloads;
  for (const auto& item : body.at("workloads").items(kMaxBatch)) workloads.push_back(read_workload(item));
  if (workloads.empty()) body.at("workloads").reject("needs at least one workload.");
  return claim_or_rehearse(call, mode, [&call, mode, workloads = std::move(workloads)](Transaction& transaction) {
    return answer(call, mode, transaction.fleet(), schedule_batch(transaction, *mode.chain, workloads), true);
  });
}

Outcome post_rank(Call& call) {
  const Mode mode(call);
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
  const OfferRanking ranking = rank_offer(call.fleet(), *mode.chain, workload, offered);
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
    if (mode.explain) write_explanation(out, ranking.decision);
  });
  if (const auto remember = body.find("remember"); !remember || !remember->flag() || mode.dry_run) return response;
  return WriteJob([workload, response = std::move(response)](Transaction& transaction) mutable {
    expect_workload(transaction, workload);
    return std::move(response);
  });
}

}  // namespace berth::v1

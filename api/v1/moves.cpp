// Moves and resizes of one workload.
#include "service/scheduler/moves.h"

#include "api/route.h"
#include "api/v1/decision_json.h"
#include "api/v1/workload_json.h"
#include "base/clock.h"
#include "service/input/names.h"
#include "service/input/node_csv.h"
#include "service/ledger/lookup.h"
#include "service/placing/placer.h"
#include "service/plans/progress.h"
#include "service/scheduler/explanations.h"

namespace berth::v1 {
namespace {

// Classes that are not mentioned keep their amounts; null gives one up.
std::vector<Amount> resized(std::vector<Amount> amounts, const Field& changes) {
  for (const auto& [name, amount] : changes.members(kMaxPerNode)) {
    const Symbol resource = vocabulary_name(NameKind::kResourceClass, name, changes.place());
    std::erase_if(amounts, [&](const Amount& each) { return each.resource == resource; });
    if (!amount.json().is_null()) amounts.push_back({resource, amount.integer()});
  }
  if (amounts.empty() || changes.json().members().empty()) changes.reject("needs at least one resource class.");
  std::ranges::sort(amounts, std::less<>(), &Amount::resource);
  return amounts;
}

Response move_response(Call& call, const Fleet& fleet, const Decision& decision) {
  if (decision.is_refusal()) return refusal_response(decision, call.request_id());
  const Move& move = *fleet.consumer(decision.uuid)->move;
  return json_response(decision.repeated || call.flag("dry_run") ? 200 : 201, [&](JsonWriter& out) {
    write_placement(out, decision);
    out.field("from", node_holding(fleet, move.source).root().name).field("to", decision.options.front().node);
    write_json(out.field("expires_at", move.expires_at).key("resources"), sum_by_resource(move.target));
    if (call.flag("explain")) write_explanation(out, decision);
  });
}

Outcome post_move(Call& call) {
  const Chain* chain = &call.config->chain(call.parameter("chain").value_or(""));
  const WriteJob job = [&call, chain, json = call.optional_json()](Transaction& transaction) {
    const Field body(json);
    body.allow({"node", "resources"});
    const Consumer& consumer = require_workload(transaction.fleet(), call.arguments[0]);
    MoveRequest request{.expires_at = transaction.now() + call.config->moves.timeout_seconds};
    if (const auto node = body.find("node")) request.node = node->name();
    if (const auto resources = body.find("resources"))
      request.resources = resized(consumer.workload().resources, *resources);
    PlannedDetails planned = planned_details(transaction.fleet(), consumer, request.node);
    request.companions = std::move(planned.companions);
    request.planned = std::move(planned.allocations);
    Decision decision = begin_move(transaction, *chain, call.arguments[0], request);
    if (decision.is_refusal()) decision.name = call.arguments[0];
    tell_feed(transaction.events(), decision);
    if (!decision.is_refusal()) note_progress(transaction, decision.uuid);
    call.on_success = [&call, decision] {
      call.service.placer().record({call.id, unix_time(), call.flag("dry_run"), Cow(std::vector{decision})});
    };
    return move_response(call, transaction.fleet(), decision);
  };
  return call.flag("dry_run") ? Outcome(call.rehearse(job)) : Outcome(job);
}

Outcome post_move_confirmation(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    confirm_move(transaction, call.arguments[0]);
    note_progress(transaction, Uuid(require_workload(transaction.fleet(), call.arguments[0]).uuid));
    const Fleet& fleet = transaction.fleet();
    return json_response(200, [&](JsonWriter& out) {
      write_workload(out, fleet, require_workload(fleet, call.arguments[0]), call.config->chain().indexes);
    });
  });
}

Outcome delete_move(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    undo_move(transaction, call.arguments[0]);
    note_progress(transaction, Uuid(require_workload(transaction.fleet(), call.arguments[0]).uuid));
    return no_content();
  });
}

const RouteRegistration kMoveRoutes{
    {"POST", "/v1/workloads/{name}/move", post_move, kSchedule, kQuick, "Begin a move or a resize, holding both ends",
     "chain,dry_run,explain", "MoveRequest", "Move", 201},
    {"POST", "/v1/workloads/{name}/move/confirm", post_move_confirmation, kSchedule, kQuick, "End a move at its target",
     "", "", "RunningWorkload"},
    {"DELETE", "/v1/workloads/{name}/move", delete_move, kSchedule, kQuick, "Undo a move", "", "", "", 204},
};

}  // namespace
}  // namespace berth::v1

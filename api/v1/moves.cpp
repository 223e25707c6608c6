// Moves, and plans of them.
#include "service/scheduler/moves.h"

#include "api/v1/decision_json.h"
#include "api/v1/handlers.h"
#include "api/v1/paging.h"
#include "api/v1/workload_json.h"
#include "base/clock.h"
#include "service/input/names.h"
#include "service/input/node_csv.h"
#include "service/ledger/registration.h"
#include "service/planner/plan_store.h"
#include "service/scheduler/placer.h"

namespace berth::v1 {
namespace {

Json optional_body(const Call& call) { return trim(call.request.body).empty() ? Json(Json::Object()) : call.json(); }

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
    write_amounts(out.field("expires_at", move.expires_at).key("resources"), sum_by_resource(move.target));
    if (call.flag("explain")) write_explanation(out, decision);
  });
}

PlanRequest read_plan_request(const Call& call, const Field& body) {
  body.allow({"max_moves", "min_gain", "drain", "chain", "time_limit", "seed"});
  PlanRequest request = call.config->moves.plan_request(unix_time());
  if (const auto field = body.find("max_moves"))
    request.max_moves = std::min<std::size_t>(field->integer(0), kMaxPlanMoves);
  if (const auto field = body.find("min_gain")) request.min_gain = field->number(0, 1e9);
  if (const auto field = body.find("time_limit")) request.time_limit_seconds = field->number(0.01, 60);
  if (const auto field = body.find("seed")) request.seed = field->integer(0);
  if (const auto nodes = body.find("drain")) {
    for (const auto& node : nodes->items(kMaxNodesAtOnce)) request.drain.push_back(node.name());
  }
  return request;
}

}  // namespace

Outcome post_move(Call& call) {
  const Chain* chain = &call.config->chain(call.parameter("chain").value_or(""));
  const WriteJob job = [&call, chain, json = optional_body(call)](Transaction& transaction) {
    const Field body(json);
    body.allow({"node", "resources"});
    const Consumer& consumer = require_workload(transaction.fleet(), call.arguments[0]);
    MoveRequest request{.expires_at = transaction.now() + call.config->moves.timeout_seconds};
    if (const auto node = body.find("node")) request.node = node->name();
    if (const auto resources = body.find("resources"))
      request.resources = resized(consumer.workload().resources, *resources);
    Decision decision = begin_move(transaction, *chain, call.arguments[0], request);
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
    const Fleet& fleet = transaction.fleet();
    return json_response(200, [&](JsonWriter& out) {
      write_workload(out, fleet, require_workload(fleet, call.arguments[0]), call.config->chain().indexes);
    });
  });
}

Outcome delete_move(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    undo_move(transaction, call.arguments[0]);
    return no_content();
  });
}

Outcome post_plan(Call& call) {
  const Json json = optional_body(call);
  const Field body(json);
  const PlanRequest request = read_plan_request(call, body);
  const auto chain = body.find("chain");
  Plan plan = make_plan(call.fleet(), call.config->chain(chain ? chain->name() : call.parameter("chain").value_or("")),
                        request);
  return WriteJob(
      [stored = StoredPlan{Uuid::ordered(), request.now, "request", false, std::move(plan)}](Transaction& transaction) {
        store_plan(transaction, stored);
        return json_response(201, plan_json(stored));
      });
}

Outcome list_plans(Call& call) {
  return paged(call, "plans", call.fleet().documents(kPlanDocuments), text_marker<std::string>(call), kKeepAll,
               [](JsonWriter& out, const Cow<std::string>& text) {
                 out.raw(std::string_view(*text).substr(1, text->size() - 2));
               });
}

Outcome get_plan(Call& call) { return json_response(200, plan_json(require_plan(call.fleet(), call.arguments[0]))); }

Outcome post_plan_application(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    const StoredPlan stored = apply_stored_plan(transaction, call.config->chains, call.arguments[0]);
    return json_response(200, plan_json(stored));
  });
}

}  // namespace berth::v1

// Plans: making one, following it, and applying it. A drain is a plan too.
#include "api/route.h"
#include "api/v1/paging.h"
#include "base/clock.h"
#include "service/capacity/failover_report.h"
#include "service/capacity/reservations.h"
#include "service/demand/tracker.h"
#include "service/input/field.h"
#include "service/input/node_csv.h"
#include "service/input/workload.h"
#include "service/placing/registration.h"
#include "service/planner/goal.h"
#include "service/planner/undo.h"
#include "service/plans/application.h"
#include "service/plans/failed_moves.h"
#include "service/plans/other_plans.h"
#include "service/plans/progress.h"
#include "service/plans/retention.h"
#include "service/slowdown/outcome.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kLongestDetail = 1000;

PlanRequest read_plan_request(Call& call, const Field& body) {
  PlanRequest request = call.config->moves.plan_request(unix_time());
  if (const auto field = body.find("goal")) request.goal = require_goal(lower(field->text())).name;
  if (const auto field = body.find("max_moves"))
    request.max_moves = std::min<std::size_t>(field->integer(0), kMaxPlanMoves);
  if (const auto field = body.find("min_gain")) request.min_gain = field->number(0, 1e9);
  if (const auto field = body.find("max_slowdown")) request.max_slowdown = field->number(1, 1e6);
  if (const auto field = body.find("max_per_source")) request.max_per_source = field->integer(1);
  if (const auto field = body.find("max_per_target")) request.max_per_target = field->integer(1);
  if (const auto field = body.find("time_limit")) request.time_limit_seconds = field->number(0.01, 60);
  if (const auto field = body.find("seed")) request.seed = field->integer(0);
  if (const auto field = body.find("survive"))
    request.survive =
        field->name() == "none" ? std::nullopt : std::optional(failure_scope(call.fleet(), field->name(), "survive"));
  if (const auto retry = body.find("retry"); !retry || !retry->flag())
    request.restraints = restraints_after_failures(call.fleet(), request.now);
  for (const char* key : {"workload", "count", "reserve"}) {
    if (const auto field = body.find(key); field && request.goal != "defragment")
      field->reject("is only for the goal defragment.");
  }
  if (const auto field = body.find("workload")) request.wanted = read_workload(*field);
  if (const auto field = body.find("count")) request.wanted_count = field->integer(1, kMaxPlanMoves);
  if (const auto nodes = body.find("drain")) {
    for (const auto& node : nodes->items(kMaxNodesAtOnce)) request.drain.push_back(node.name());
  }
  return request;
}

const Chain& chain_for_plan(const Call& call, const Field& body) {
  const auto name = body.find("chain");
  const Chain& chain = call.config->chain(name ? name->name() : call.parameter("chain").value_or(""));
  check_chain_for_plans(chain);
  return chain;
}

// With `config` it replays the moves, and says whether the plan is stale.
void write_with_progress(JsonWriter& out, const Fleet& fleet, StoredPlan stored, const Config* config = nullptr,
                         bool has_executor = true) {
  const auto progress = progress_of(fleet, stored);
  const Outlook outlook = outlook_of(fleet, stored, progress, config);
  stored.plan.switch_off = outlook.switch_off;
  fields_but_moves(FieldWriter{&out}, stored);
  out.array("moves", [&] {
    for (std::size_t at = 0; at < progress.size(); ++at) {
      out.object([&] {
        json_fields(FieldWriter{&out}, stored.plan.moves[at]);
        out.field("state", kMoveStateNames[static_cast<std::size_t>(progress[at].state)]);
        if (!progress[at].detail.empty()) out.field("detail", progress[at].detail);
      });
    }
  });
  out.field("state", plan_state(fleet, stored, progress, !outlook.why_stale.empty()));
  if (const auto approval = kApprovals.get(fleet, stored.id.text())) {
    out.field("approved_by", approval->by).field("approved_at", approval->time);
    const bool is_off = !(config != nullptr ? config->executor.is_on() : has_executor) && !approval->is_automatic;
    if (is_approved(fleet, stored, progress, unix_time()))
      FieldWriter{&out}.unless_empty("waits_for", is_off ? "[executor] mode is off" : approval->waits_for);
  }
  out.field("claimed_elsewhere", outlook.is_claimed_elsewhere).field("taken_up", was_taken_up(fleet, stored, progress));
  if (config == nullptr) return;
  out.field("stale", !outlook.why_stale.empty());
  if (!outlook.why_stale.empty()) out.field("stale_reason", outlook.why_stale);
}

void write_outcome(JsonWriter& out, const PlanOutcome& outcome, const Plan& plan, bool is_whole) {
  const auto write_overall = [&](std::string_view key, std::span<const NodeChange> nodes) {
    if (nodes.empty()) return;
    out.object(key, [&] {
      for (const auto& [name, side] :
           {std::pair("before", &NodeChange::before), std::pair("after", &NodeChange::after)}) {
        const CoreUse use = overall_use(nodes, side);
        out.object(name, [&] {
          out.field("load", use.load).field("mean_load", mean_load(nodes, side)).field("wait", use.wait);
        });
      }
    });
  };
  std::vector<NodeChange> predicted = plan.predicted;
  std::erase_if(predicted, [&](const NodeChange& each) {
    // The prediction is for all of the moves, so it says nothing of some of them.
    return !is_whole || std::ranges::count(outcome.nodes, each.node, &NodeChange::node) == 0;
  });
  out.object("outcome", [&] {
    out.field("hours", outcome.hours).field("whole", is_whole);
    write_overall("measured", outcome.nodes);
    write_overall("predicted", predicted);
    write_json(out.key("nodes"), outcome.nodes);
  });
}

Response store_new_plan(Call& call, Plan plan, Timestamp time, const std::optional<Reservation>& reservation = {}) {
  const StoredPlan stored{Uuid::ordered(), time, std::string(kRequestCause), false, std::move(plan)};
  return call.write_long(stored.plan.moves.size(), [&](Transaction& transaction) {
    if (reservation && kReservations.has(transaction.fleet(), reservation->name))
      fail(Fault::kConflict, "reserve: there is a reservation {} already.", quote(reservation->name));
    if (reservation) store_reservation(transaction, *reservation);
    add_plan(transaction, *call.config, stored);
    return json_response(201, [&](JsonWriter& out) { write_with_progress(out, transaction.fleet(), stored); });
  });
}

Outcome post_plan(Call& call) {
  const Json json = call.optional_json();
  const Field body(json);
  body.allow({"goal", "max_moves", "min_gain", "max_slowdown", "max_per_source", "max_per_target", "drain", "chain",
              "time_limit", "seed", "survive", "retry", "workload", "count", "reserve"});
  const PlanRequest request = read_plan_request(call, body);
  const Plan plan = plan_amid_others(call.fleet(), *call.config, chain_for_plan(call, body), request);
  const auto name = body.find("reserve");
  if (!name || !(plan.score_after > 0)) return store_new_plan(call, plan, request.now);
  // It is short at first, and takes its places as the moves free them.
  const Reservation reservation{name->name(),
                                body.at("workload").json(),
                                request.wanted.value(),
                                plan.chain,
                                std::min(static_cast<std::int64_t>(plan.score_after), kMostReservedPlaces),
                                request.now};
  return store_new_plan(call, plan, request.now, reservation);
}

Outcome post_drain(Call& call) {
  const Json json = call.optional_json();
  const Field body(json);
  body.allow({"max_moves", "max_per_source", "max_per_target", "chain", "time_limit", "seed", "survive", "retry"});
  PlanRequest request = read_plan_request(call, body);
  request.goal.clear();
  request.drain = {call.arguments[0]};
  if (!body.find("max_moves")) request.max_moves = kMaxPlanMoves;
  const Chain& chain = chain_for_plan(call, body);
  // First, so that nothing is placed there behind the plan's back.
  bool was_open = false;
  const auto set_open = [&](bool open) {
    call.service.writer().run([&](Transaction& transaction) {
      transaction.events().origin = call.origin;
      const Node* node = transaction.fleet().find_node(call.arguments[0]);
      was_open = node != nullptr && !node->root().has_trait(kDisabledTrait);
      set_node_open(transaction, call.arguments[0], open);
    });
  };
  set_open(false);
  try {
    Plan plan = plan_amid_others(*call.service.writer().snapshot(), *call.config, chain, request);
    call.request.cancellation = {};  // Or the node would stay closed with no plan.
    return store_new_plan(call, std::move(plan), request.now);
  } catch (const Error&) {
    if (was_open) set_open(true);
    throw;
  }
}

Outcome delete_drain(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    set_node_open(transaction, call.arguments[0], true);
    call_off_drains(transaction, std::string(require_node(transaction.fleet(), call.arguments[0]).root().name));
    return no_content();
  });
}

Outcome list_plans(Call& call) {
  return paged(call, "plans", kPlans,
               [&](JsonWriter& out, const StoredPlan& stored) { write_with_progress(out, call.fleet(), stored); });
}

Outcome get_plan(Call& call) {
  const Fleet& fleet = call.fleet();
  const StoredPlan stored = require_plan(fleet, call.arguments[0]);
  const auto progress = progress_of(fleet, stored);
  const auto outcome = measure_outcome(fleet, stored, progress, call.service.job<DemandTracker>(),
                                       call.service.telemetry(), unix_time());
  return json_response(200, [&](JsonWriter& out) {
    write_with_progress(out, fleet, stored, call.config.get());
    if (outcome) write_outcome(out, *outcome, stored.plan, std::ranges::none_of(progress, &MoveProgress::was_given_up));
  });
}

Outcome put_move_state(Call& call) {
  const Json json = call.json();
  const Field body(json);
  body.allow({"state", "detail"});
  const auto state = static_cast<MoveState>(body.at("state").choice(kMoveStateNames));
  const auto detail = body.find("detail");
  if (detail && detail->text().size() > kLongestDetail)
    detail->reject(fmt::format("may have at most {} bytes.", kLongestDetail));
  return WriteJob([&call, state, text = detail ? detail->text() : ""](Transaction& transaction) {
    report_progress(transaction, require_plan(transaction.fleet(), call.arguments[0]), call.arguments[1], state, text);
    return no_content();
  });
}

Outcome post_plan_approval(Call& call) {
  const StoredPlan stored = require_plan(call.fleet(), call.arguments[0]);
  const auto progress = progress_of(call.fleet(), stored);
  const Outlook outlook = outlook_of(call.fleet(), stored, progress, call.config.get());
  const std::string& why_stale = outlook.why_stale;
  return call.write_long(progress.size(), [&](Transaction& transaction) {
    const Fleet& fleet = transaction.fleet();
    const auto now = progress_of(fleet, stored);
    if (!is_approved(fleet, stored, now, transaction.now())) {
      const std::string_view state = plan_state(fleet, stored, now, !why_stale.empty());
      if (standing_of(fleet, stored, now, transaction.now(), call.config->moves.timeout_seconds) == Standing::kUnderWay)
        throw Error(Fault::kConflict, "Another executor is carrying the plan out.", "berth.plan_under_way");
      // A drain of an empty node has no moves, but the cloud must still close the node.
      if (stored.applied || !(state == "proposed" || state == "running" || (now.empty() && stored.plan.drains))) {
        throw Error(Fault::kConflict,
                    why_stale.empty() ? fmt::format("The plan is {}, so no move of it waits.", state) : why_stale,
                    "berth.stale_plan");
      }
      approve_plan(transaction, stored, {call.origin.by, transaction.now()});
    }
    return json_response(
        200, [&](JsonWriter& out) { write_with_progress(out, fleet, stored, nullptr, call.config->executor.is_on()); });
  });
}

Outcome post_plan_cancellation(Call& call) {
  const std::size_t moves = require_plan(call.fleet(), call.arguments[0]).plan.moves.size();
  return call.write_long(moves, [&call](Transaction& transaction) {
    const StoredPlan stored = require_plan(transaction.fleet(), call.arguments[0]);
    cancel_plan(transaction, stored);
    return json_response(200, [&](JsonWriter& out) { write_with_progress(out, transaction.fleet(), stored); });
  });
}

Outcome post_plan_undoing(Call& call) {
  const StoredPlan stored = require_plan(call.fleet(), call.arguments[0]);
  const auto progress = progress_of(call.fleet(), stored);
  if (!std::ranges::all_of(progress, &MoveProgress::has_ended))
    fail(Fault::kConflict, "Some of the plan's moves still wait or run. Cancel it, and let those that run end.");
  std::vector<PlannedMove> made;
  for (std::size_t at = 0; at < progress.size(); ++at) {
    if (progress[at].state == MoveState::kDone) made.push_back(stored.plan.moves[at]);
  }
  PlanRequest request = call.config->moves.plan_request(unix_time());
  request.max_moves = kMaxPlanMoves;
  const auto search = [&](const Fleet& fleet, const Chain& chain, const PlanRequest& asked) {
    return plan_undoing(fleet, chain, asked, made);
  };
  const Chain& chain = call.config->chains.named_or_default(stored.plan.chain);
  return store_new_plan(call, plan_amid_others(call.fleet(), *call.config, chain, request, search), request.now);
}

Outcome post_plan_application(Call& call) {
  const AppliedPlan applied = apply_stored_plan(call.service.writer(), call.origin, *call.config,
                                                {call.arguments[0], call.flag("skip_stale"), call.flag("force")});
  return json_response(200, [&](JsonWriter& out) {
    write_with_progress(out, *call.service.writer().snapshot(), applied.stored);
    out.array("skipped", [&] {
      for (const auto& entry : applied.skipped) {
        const PlannedMove& move = applied.stored.plan.moves[entry.first];
        out.object([&] {
          out.field("workload", move.name).field("from", move.from).field("to", move.to).field("reason", entry.second);
        });
      }
    });
  });
}

const RouteRegistration kPlanRoutes{
    {"POST", "/v1/plans", post_plan, kSchedule, kSlow, "Plan moves towards a goal", "chain", "PlanRequest", "Plan",
     201},
    {"GET", "/v1/plans", list_plans, kRead, kSlow, "List recent plans, oldest first", "limit,marker", "", "PlanList"},
    {"GET", "/v1/plans/{id}", get_plan, kRead, kSlow, "Show a plan, its moves' states and its outcome", "", "", "Plan"},
    {"POST", "/v1/plans/{id}/apply", post_plan_application, kSchedule, kSlow, "Record a plan's moves as done",
     "skip_stale,force", "", "Plan"},
    {"POST", "/v1/plans/{id}/approve", post_plan_approval, kAdmin, kSlow, "Hand a plan to the executor", "", "",
     "Plan"},
    {"POST", "/v1/plans/{id}/cancel", post_plan_cancellation, kSchedule, kSlow, "Start no more of a plan's moves", "",
     "", "Plan"},
    {"POST", "/v1/plans/{id}/undo", post_plan_undoing, kSchedule, kSlow, "Plan to take a plan's moves back", "", "",
     "Plan", 201},
    {"PUT", "/v1/plans/{id}/moves/{workload}", put_move_state, kSchedule, kQuick,
     "Report how far a planned move has come", "", "MoveState", "", 204},
    {"POST", "/v1/nodes/{name}/drain", post_drain, kAdmin, kSlow, "Close a node, and plan to empty it", "chain",
     "DrainRequest", "Plan", 201},
    {"DELETE", "/v1/nodes/{name}/drain", delete_drain, kAdmin, kQuick, "Call a drain off, and open the node", "", "",
     "", 204},
};

}  // namespace
}  // namespace berth::v1

// Plans, kept in the ledger so that they outlive a restart.
#pragma once

#include "core/json_forms.h"
#include "service/ledger/table.h"
#include "service/planner/goal.h"

namespace berth {

inline const std::string kPlanDocuments = "plan";
// One for each move that no longer waits, so that a change of state rewrites no plan. Keys start with the plan's id.
inline const std::string kProgressDocuments = "plan_move";
// By the id of an old plan that has been carried out: the time until which it is kept.
inline const std::string kArchivedPlans = "plan_archived";
inline constexpr std::string_view kRequestCause = "request";
inline constexpr std::string_view kMaintenanceCause = "maintenance";

struct StoredPlan {
  Uuid id;
  Timestamp time = 0;
  std::string cause;  // Who or what asked for it.
  bool applied = false;
  Plan plan;

  [[nodiscard]] bool was_asked_for() const { return cause == kRequestCause || cause == kMaintenanceCause; }
};

void json_fields(const auto& field, ConstOrNot<CoreUse> auto& use) {
  field("load", use.load);
  field("wait", use.wait);
  field("cores", use.wanted_cores);
}

void json_fields(const auto& field, ConstOrNot<NodeChange> auto& change) {
  field("node", change.node);
  field("before", change.before);
  field("after", change.after);
}

void json_fields(const auto& field, ConstOrNot<PlannedMove> auto& move) {
  field("workload", move.name);
  field("uuid", move.workload);
  field("from", move.from);
  field("to", move.to);
  field("gain", move.gain);
  field("wave", move.wave);
  field("why", move.why);
  field.unless_empty("reason", move.reason);
  field.unless_empty("allocations", move.allocations);
}

// A reply has these too, and its own form of the moves.
void fields_but_moves(const auto& field, ConstOrNot<StoredPlan> auto& stored) {
  auto& plan = stored.plan;
  field("id", stored.id);
  field("time", stored.time);
  field("cause", stored.cause);
  field("applied", stored.applied);
  field("chain", plan.chain);
  field("goal", plan.goal);
  field("before", plan.before);
  field("after", plan.after);
  field("gain", plan.gain);
  field("reason", plan.reason);
  field("drains", plan.drains);
  field("rescues", plan.rescues);
  field("survive", plan.survive);
  field("uncovered", plan.uncovered);
  field("timed_out", plan.timed_out);
  field("stranded", plan.stranded);
  field("predicted", plan.predicted);
  field.unless_empty("room_for", plan.room_for);
  if (plan.drains) field("drained", plan.drained);
  if (plan.goal == "consolidate") field("switch_off", plan.switch_off);
  const Goal* goal = find_goal(plan.goal);
  if (goal == nullptr || goal->score_name.empty()) return;
  field.within("score", [&](const auto& score) {
    std::string name(goal->score_name);
    score("name", name);
    score("before", plan.score_before);
    score("after", plan.score_after);
  });
}

void json_fields(const auto& field, ConstOrNot<StoredPlan> auto& stored) {
  fields_but_moves(field, stored);
  field("moves", stored.plan.moves);
}

extern const Table<StoredPlan> kPlans;  // By id.

// Creates or replaces it.
void store_plan(Transaction& transaction, const StoredPlan& stored);
// Throws Error if there is none.
StoredPlan require_plan(const Fleet& fleet, std::string_view id);
// Those that are not archived, the oldest first.
std::vector<Table<StoredPlan>::Row> live_plans(const Fleet& fleet);

}  // namespace berth

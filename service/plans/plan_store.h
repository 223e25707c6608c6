// Plans, kept in the ledger so that they outlive a restart.
#pragma once

#include <functional>

#include "base/json_writer.h"
#include "service/planner/plan.h"

namespace berth {

inline const std::string kPlanDocuments = "plan";
// One for each move that no longer waits, so that a change of state rewrites no plan. Keys start with the plan's id.
inline const std::string kProgressDocuments = "plan_move";
// By the id of an old plan that has been carried out: the time until which it is kept.
inline const std::string kArchivedPlans = "plan_archived";
inline constexpr std::string_view kRequestCause = "request";

struct StoredPlan {
  Uuid id;
  Timestamp time = 0;
  std::string cause;  // Who or what asked for it.
  bool applied = false;
  Plan plan;

  [[nodiscard]] bool was_asked_for() const { return cause == kRequestCause; }
};

// Its members, as stored and as the API shows them. `add_to_move` gets each move's place, within its object.
void write_plan(JsonWriter& out, const StoredPlan& stored, const std::function<void(std::size_t)>& add_to_move = {});
void write_node_changes(JsonWriter& out, std::string_view key, std::span<const NodeChange> nodes);
std::string plan_json(const StoredPlan& stored);

// Creates or replaces it.
void store_plan(Transaction& transaction, const StoredPlan& stored);
StoredPlan parse_plan(std::string_view text);
// Throws Error if there is none.
StoredPlan require_plan(const Fleet& fleet, std::string_view id);
// The ids and texts of those that are not archived, the oldest first.
std::vector<std::pair<std::string, Cow<std::string>>> live_plans(const Fleet& fleet);

}  // namespace berth

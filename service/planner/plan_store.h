// Recent plans, kept in the ledger so that they outlive a restart.
#pragma once

#include <map>

#include "base/json_writer.h"
#include "service/planner/plan.h"

namespace berth {

inline constexpr std::size_t kKeptPlans = 100;
inline const std::string kPlanDocuments = "plan";

struct StoredPlan {
  Uuid id;
  Timestamp time = 0;
  std::string cause;  // Who or what asked for it.
  bool applied = false;
  Plan plan;
};

// Its stored form is also its form in the API.
std::string plan_json(const StoredPlan& stored);

// Creates or replaces it, and drops the oldest beyond kKeptPlans.
void store_plan(Transaction& transaction, const StoredPlan& stored);
// Throws Error if there is none.
StoredPlan require_plan(const Fleet& fleet, std::string_view id);
// Applies it by the chain that made it, and marks it so. Throws Error (conflict) if it no longer holds.
StoredPlan apply_stored_plan(Transaction& transaction,
                             const std::map<std::string, std::shared_ptr<const Chain>>& chains, std::string_view id);

}  // namespace berth

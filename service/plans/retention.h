// Which plans are kept: the newest, those that are open, and those that were carried out.
#pragma once

#include "service/plans/plan_store.h"
#include "service/settings/sections.h"

namespace berth {

// So many are kept whatever became of them, and as many of those that have moves.
inline constexpr std::size_t kKeptPlans = 100;

// Stores a new plan, and drops those that are no longer kept.
void add_plan(Transaction& transaction, const Sections& config, const StoredPlan& stored);

}  // namespace berth

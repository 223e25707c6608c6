// Recording a stored plan's moves as done, and what of the plan still holds.
#pragma once

#include "service/plans/progress.h"
#include "service/settings/sections.h"

namespace berth {

// What a reader is told of a stored plan today.
struct Outlook {
  std::string why_stale;                // Why the moves that still wait cannot be applied; empty if they can.
  std::vector<std::string> switch_off;  // Those of the plan's that are empty, or will be by its remaining moves.
  bool is_claimed_elsewhere = false;    // Nova or Kubernetes must make some of the remaining moves.
};
// Without `config` it replays no move, and so finds nothing stale.
Outlook outlook_of(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                   const Sections* config);

struct PlanApplication {
  std::string_view plan_id;
  bool skips_stale = false;  // The moves that hold are applied, even if others do not.
  bool forces = false;       // Claims that Nova or Kubernetes owns are rewritten too.
};
struct AppliedPlan {
  StoredPlan stored;
  std::map<std::size_t, std::string> skipped;  // Why, by the move's place in the plan.
};

// Applies it by the chain that made it, and marks it so. Throws Error (conflict) if it may not be applied.
AppliedPlan apply_stored_plan(Transaction& transaction, const Sections& config, const PlanApplication& application);
// The same, but it is reviewed on the calling thread, which then waits for the writer.
AppliedPlan apply_stored_plan(Writer& writer, Origin origin, const Sections& config,
                              const PlanApplication& application);

}  // namespace berth

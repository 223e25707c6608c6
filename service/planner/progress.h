// How far each move of a stored plan has come: as an executor reports it, or else as the ledger shows it.
#pragma once

#include "service/ledger/writer.h"
#include "service/planner/plan_store.h"

namespace berth {

enum class MoveState : std::uint8_t { kWaiting, kRunning, kDone, kFailed, kSkipped };
inline constexpr std::array<std::string_view, 5> kMoveStateNames{"waiting", "running", "done", "failed", "skipped"};

struct MoveProgress {
  MoveState state = MoveState::kWaiting;
  std::string detail;
  bool is_reported = false;
  Timestamp began_at = 0;  // 0 until it has.
  Timestamp changed_at = 0;

  [[nodiscard]] bool has_ended() const { return state > MoveState::kRunning; }
};

// One for each move.
std::vector<MoveProgress> progress_of(const Fleet& fleet, const StoredPlan& stored);

// Throws Error (not found) if the plan does not move that workload.
void report_progress(Transaction& transaction, const StoredPlan& stored, std::string_view workload, MoveState state,
                     std::string detail);
// Stores what the ledger now shows of the workload's moves in any plan, since it may show it only for a moment.
void note_progress(Transaction& transaction, const Uuid& workload);

// The members of its affinity group that a plan moves together with it, if the plan sends it to that node.
std::vector<Uuid> planned_companions(const Fleet& fleet, const Consumer& consumer, std::string_view node);

using Chains = std::map<std::string, std::shared_ptr<const Chain>>;
// Why the moves that still wait cannot be applied; empty if they can, or if some are running.
std::string why_stale(const Fleet& fleet, const Chains& chains, const StoredPlan& stored,
                      std::span<const MoveProgress> progress);

struct AppliedPlan {
  StoredPlan stored;
  std::map<std::size_t, std::string> skipped;  // Why, by the move's place in the plan.
};
// Applies it by the chain that made it, and marks it so. Throws Error (conflict) if it no longer holds, unless
// `skip_stale` lets it apply the moves that do.
AppliedPlan apply_stored_plan(Transaction& transaction, const Chains& chains, std::string_view id,
                              bool skip_stale = false);

// The same, but it is reviewed on the calling thread, which then waits for the writer.
AppliedPlan apply_stored_plan(Writer& writer, Origin origin, const Chains& chains, std::string_view id,
                              bool skip_stale);

// Notices moves that are made through any other route, such as Nova's claims. For one thread.
class ProgressWatch {
 public:
  void look(Writer& writer);

 private:
  void look_at(const Snapshot& fleet, Writer& writer);

  std::weak_ptr<const Fleet> seen_;
  Stopwatch since_look_;
  double look_seconds_ = 0;
  std::map<std::string, std::optional<StoredPlan>> plans_;  // By id; empty once all its moves have ended.
};

}  // namespace berth

// How far each move of a stored plan has come: as an executor reports it, or else as the ledger shows it.
#pragma once

#include "service/jobs/job.h"
#include "service/ledger/writer.h"
#include "service/planner/review.h"
#include "service/plans/approval.h"
#include "service/plans/plan_store.h"

namespace berth {

enum class MoveState : std::uint8_t { kWaiting, kRunning, kDone, kFailed, kSkipped };
inline constexpr std::array<std::string_view, 5> kMoveStateNames{"waiting", "running", "done", "failed", "skipped"};

inline constexpr std::string_view kCancelled = "it was cancelled";

struct MoveProgress {
  MoveState state = MoveState::kWaiting;
  std::string detail;
  bool is_reported = false;
  Timestamp began_at = 0;  // 0 until it has.
  Timestamp changed_at = 0;

  [[nodiscard]] bool has_ended() const { return state > MoveState::kRunning; }
  [[nodiscard]] bool was_given_up() const { return state > MoveState::kDone; }
  [[nodiscard]] bool was_called_off() const {
    return state == MoveState::kSkipped && !is_reported && (detail == kCalledOff || detail == kCancelled);
  }
  // Itself, if it is in that state already.
  [[nodiscard]] MoveProgress becoming(MoveState next, std::string why, Timestamp time) const;
};

// One for each move.
std::vector<MoveProgress> progress_of(const Fleet& fleet, const StoredPlan& stored);
MoveProgress progress_of(const Fleet& fleet, const StoredPlan& stored, const PlannedMove& move);
// By the workload's name or UUID; null if the plan does not move it.
const PlannedMove* move_of(const Plan& plan, std::string_view workload);

// Throws Error if the plan does not move that workload, or if a move that was called off is said to be running.
void report_progress(Transaction& transaction, const StoredPlan& stored, std::string_view workload, MoveState state,
                     std::string detail);
void store_progress(Transaction& transaction, const StoredPlan& stored, const PlannedMove& move,
                    const MoveProgress& progress);
// Stores what the ledger now shows of the workload's moves in any plan, since it may show it only for a moment.
void note_progress(Transaction& transaction, const Uuid& workload);

// Skips the moves that still wait in the node's drains.
void call_off_drains(Transaction& transaction, const std::string& node);

// Hands the plan to the executor.
void approve_plan(Transaction& transaction, const StoredPlan& stored, const Approval& approval);
// An approval lapses once nothing has happened for a day, or for an hour if no person gave it.
bool has_lapsed(const Approval& approval, std::span<const MoveProgress> progress, Timestamp now);
// Whether the executor has the plan, and some of it is still to do.
bool is_approved(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress, Timestamp now);

// If not, any move of it that is done was made for another reason.
bool was_taken_up(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress);

// Skips the moves that still wait. The executor aborts those of its own that run, where the cloud can.
void cancel_plan(Transaction& transaction, const StoredPlan& stored);

// "proposed", "approved", "running", "done", "failed", "cancelled" or "stale".
std::string_view plan_state(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                            bool is_stale);

// What a plan that sends the workload to that node has settled for its move.
struct PlannedDetails {
  std::vector<Uuid> companions;  // The members of its affinity group that move with it.
  AmountsByProvider allocations;
};
PlannedDetails planned_details(const Fleet& fleet, const Consumer& consumer, std::string_view node);

// How much a plan still means for the fleet, the least first.
enum class Standing : std::uint8_t {
  kIdle,           // It is over, or nobody has taken it up.
  kProposedDrain,  // It drains nodes that are still open.
  kOpenDrain,      // Its nodes are closed, and its moves wait.
  kUnderWay,       // An executor has it.
};
// An executor that has been silent for `patience` is taken to have left, and a proposed drain is dropped as late.
Standing standing_of(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                     Timestamp now, Timestamp patience);

// Notices moves that are made through any other route, such as Nova's claims.
class ProgressWatch {
 public:
  explicit ProgressWatch(const JobContext& context);

 private:
  void look(Writer& writer);
  void look_at(const Snapshot& fleet, Writer& writer);

  std::weak_ptr<const Fleet> seen_;
  Stopwatch since_look_;
  double look_seconds_ = 0;
  std::set<Uuid> ended_;  // The plans all of whose moves have.
  Ticker ticker_;
};

}  // namespace berth

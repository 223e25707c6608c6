#include "service/plans/progress.h"

#include "base/text.h"
#include "models/capacity/preferences.h"
#include "service/ledger/migrations.h"
#include "service/plans/failed_moves.h"
#include "service/plans/recent_moves.h"

namespace berth {

void json_fields(const auto& field, ConstOrNot<MoveProgress> auto& progress) {
  field.choice("state", progress.state, kMoveStateNames);
  field("detail", progress.detail);
  field("reported", progress.is_reported);
  field("began_at", progress.began_at);
  field("changed_at", progress.changed_at);
}

namespace {

const Table<MoveProgress> kProgress(kProgressDocuments);

std::string progress_key(const StoredPlan& stored, const PlannedMove& move) {
  return stored.id.text() + ' ' + move.workload.text();
}

MoveProgress recorded_progress(const Fleet& fleet, const StoredPlan& stored, const PlannedMove& move) {
  if (const auto recorded = kProgress.get(fleet, progress_key(stored, move))) return *recorded;
  // A plan that was applied before states were kept has none.
  return stored.applied ? MoveProgress{MoveState::kDone, "", false, stored.time, stored.time} : MoveProgress{};
}

// A reported state overrides the one that is read from the ledger.
MoveProgress seen_progress(const Fleet& fleet, const StoredPlan& stored, const PlannedMove& move,
                           const MoveProgress& known) {
  using enum MoveState;
  if ((known.is_reported && known.state != kWaiting) || known.state == kDone || known.state == kSkipped) return known;
  const Consumer* consumer = fleet.consumer(move.workload);
  if (stand_in_of(fleet, move.workload) != nullptr)
    return known.becoming(kRunning, "", std::max(consumer != nullptr ? consumer->updated_at : 0, stored.time));
  if (consumer == nullptr)
    return known.has_ended() ? known : known.becoming(kSkipped, "it is gone", std::max(known.changed_at, stored.time));
  const Timestamp time = std::max(consumer->updated_at, stored.time);
  const auto runs_on = [&](const std::string& name) {
    return std::ranges::any_of(fleet.residences(*consumer),
                               [&](const Residence& home) { return fleet.node(home.node).root().name == name; });
  };
  if (runs_on(move.to)) return known.becoming(runs_on(move.from) || consumer->move ? kRunning : kDone, "", time);
  if (known.state == kRunning) return known.becoming(kFailed, "the move was undone", time);
  return runs_on(move.from) || known.has_ended() ? known
                                                 : known.becoming(kSkipped, "it has left " + quote(move.from), time);
}

void store_if_changed(Transaction& transaction, const StoredPlan& stored, const PlannedMove& move) {
  const MoveProgress known = recorded_progress(transaction.fleet(), stored, move);
  const MoveProgress seen = seen_progress(transaction.fleet(), stored, move, known);
  if (seen.state != known.state) store_progress(transaction, stored, move, seen);
}

// An executor hands a plan back by reporting a move as waiting, with no detail.
bool is_with_an_executor(std::span<const MoveProgress> progress, Timestamp silent_since) {
  Timestamp last_report = 0;
  Timestamp handed_back = 0;
  for (const MoveProgress& move : progress) {
    if (move.state == MoveState::kRunning) return true;
    Timestamp& latest = move.state == MoveState::kWaiting && move.detail.empty() ? handed_back : last_report;
    if (move.is_reported) latest = std::max(latest, move.changed_at);
  }
  return last_report > std::max(handed_back, silent_since) && !std::ranges::all_of(progress, &MoveProgress::has_ended);
}

}  // namespace

MoveProgress MoveProgress::becoming(MoveState next, std::string why, Timestamp time) const {
  if (state == next) return *this;
  const bool has_begun = next == MoveState::kRunning || next == MoveState::kDone;
  return {next, std::move(why), false, began_at == 0 && has_begun ? time : began_at, time};
}

void store_progress(Transaction& transaction, const StoredPlan& stored, const PlannedMove& move,
                    const MoveProgress& progress) {
  const std::string key = progress_key(stored, move);
  const bool is_known = kProgress.has(transaction.fleet(), key);
  const MoveProgress before = is_known ? recorded_progress(transaction.fleet(), stored, move) : MoveProgress();
  if (progress.began_at != 0 && before.began_at == 0)
    remember_move(transaction, {move.workload, move.from, progress.began_at, !stored.was_asked_for()});
  if (progress.began_at != 0 && before.began_at == 0 && !stored.plan.room_for.empty()) {
    constexpr Timestamp kSparedFor = 7 * 86'400;
    drop_documents(transaction, kSparedRoom, "", "~");
    transaction.record(
        PutDocument{kSparedRoom, time_key(transaction.now() + kSparedFor), Cow(to_json_text(stored.plan.room_for))});
  }
  if (progress.state == MoveState::kFailed && before.state != MoveState::kFailed)
    remember_failure(transaction, move.workload, move.to);
  if (transaction.fleet().document(kArchivedPlans, stored.id.text()) != nullptr)
    transaction.record(DropDocument{kArchivedPlans, stored.id.text()});
  kProgress.put(transaction, key, progress);
}

MoveProgress progress_of(const Fleet& fleet, const StoredPlan& stored, const PlannedMove& move) {
  return seen_progress(fleet, stored, move, recorded_progress(fleet, stored, move));
}

std::vector<MoveProgress> progress_of(const Fleet& fleet, const StoredPlan& stored) {
  std::vector<MoveProgress> progress;
  for (const PlannedMove& move : stored.plan.moves) progress.push_back(progress_of(fleet, stored, move));
  return progress;
}

const PlannedMove* move_of(const Plan& plan, std::string_view workload) {
  const auto uuid = Uuid::parse(workload);
  const auto move = std::ranges::find_if(
      plan.moves, [&](const PlannedMove& each) { return each.workload == uuid || each.name == workload; });
  return move != plan.moves.end() ? &*move : nullptr;
}

void report_progress(Transaction& transaction, const StoredPlan& stored, std::string_view workload, MoveState state,
                     std::string detail) {
  const PlannedMove* move = move_of(stored.plan, workload);
  if (move == nullptr) fail(Fault::kNotFound, "The plan has no move of {}.", quote(workload));
  const MoveProgress known = recorded_progress(transaction.fleet(), stored, *move);
  if (known.was_called_off() && state <= MoveState::kRunning)
    throw Error(Fault::kConflict, fmt::format("{} is not to move, as {}.", quote(workload), known.detail),
                "berth.stale_plan");
  MoveProgress progress = known.becoming(state, "", transaction.now());
  if (state == MoveState::kWaiting) progress.changed_at = transaction.now();
  progress.detail = std::move(detail);
  progress.is_reported = true;
  store_progress(transaction, stored, *move, progress);
}

void note_progress(Transaction& transaction, const Uuid& workload) {
  for (const auto& live : live_plans(transaction.fleet())) {
    const StoredPlan& stored = *live;
    const auto move = std::ranges::find(stored.plan.moves, workload, &PlannedMove::workload);
    if (move != stored.plan.moves.end()) store_if_changed(transaction, stored, *move);
  }
}

void call_off_drains(Transaction& transaction, const std::string& node) {
  for (const auto& live : live_plans(transaction.fleet())) {
    const StoredPlan& stored = *live;
    if (std::ranges::count(stored.plan.drained, node) == 0) continue;
    const auto progress = progress_of(transaction.fleet(), stored);
    for (std::size_t at = 0; at < progress.size(); ++at) {
      const PlannedMove& move = stored.plan.moves[at];
      if (progress[at].state != MoveState::kWaiting || (move.from != node && stored.plan.drained.size() > 1)) continue;
      store_progress(transaction, stored, move,
                     progress[at].becoming(MoveState::kSkipped, std::string(kCalledOff), transaction.now()));
    }
  }
}

void approve_plan(Transaction& transaction, const StoredPlan& stored, const Approval& approval) {
  kApprovals.put(transaction, stored.id.text(), approval);
  transaction.events().add("plan_approved", [&](JsonWriter& out) {
    out.field("subject", stored.id).field("plan", stored.id).field("approved_by", approval.by);
  });
}

bool has_lapsed(const Approval& approval, std::span<const MoveProgress> progress, Timestamp now) {
  Timestamp last = approval.time;
  for (const MoveProgress& move : progress) {
    if (move.state == MoveState::kRunning) return false;
    if (move.has_ended()) last = std::max(last, move.changed_at);
  }
  return now > last + (approval.is_automatic ? 3600 : 86'400);
}

bool is_approved(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress, Timestamp now) {
  const auto approval = kApprovals.get(fleet, stored.id.text());
  return approval && !approval->is_cancelled && !std::ranges::all_of(progress, &MoveProgress::has_ended) &&
         !has_lapsed(*approval, progress, now);
}

bool was_taken_up(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress) {
  return stored.applied || kApprovals.has(fleet, stored.id.text()) ||
         std::ranges::any_of(progress, &MoveProgress::is_reported);
}

void cancel_plan(Transaction& transaction, const StoredPlan& stored) {
  const auto progress = progress_of(transaction.fleet(), stored);
  if (!progress.empty() && std::ranges::all_of(progress, &MoveProgress::has_ended) &&
      std::ranges::none_of(progress, &MoveProgress::was_called_off))
    fail(Fault::kConflict, "The plan has ended, so nothing of it can be cancelled. An undo takes its moves back.");
  amend_approval(transaction, stored.id.text(), [](Approval& approval) { approval.is_cancelled = true; });
  transaction.events().add("plan_cancelled",
                           [&](JsonWriter& out) { out.field("subject", stored.id).field("plan", stored.id); });
  for (std::size_t at = 0; at < progress.size(); ++at) {
    if (progress[at].state == MoveState::kWaiting)
      store_progress(transaction, stored, stored.plan.moves[at],
                     progress[at].becoming(MoveState::kSkipped, std::string(kCancelled), transaction.now()));
  }
}

std::string_view plan_state(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                            bool is_stale) {
  const auto count = [&](MoveState state) { return std::ranges::count(progress, state, &MoveProgress::state); };
  const auto approval = kApprovals.get(fleet, stored.id.text());
  if (std::ranges::any_of(progress, &MoveProgress::was_called_off) ||
      (approval && approval->is_cancelled && count(MoveState::kDone) < std::ssize(progress)))
    return "cancelled";
  if (count(MoveState::kRunning) > 0) return "running";
  if (count(MoveState::kWaiting) == 0) {
    const bool is_void = count(MoveState::kSkipped) > 0 && count(MoveState::kDone) == 0;
    return count(MoveState::kFailed) > 0 ? "failed" : is_void ? "stale" : "done";
  }
  const bool has_begun = count(MoveState::kDone) + count(MoveState::kFailed) > 0;
  // The executor checks each move as its turn comes, and skips those that no longer hold.
  if (is_approved(fleet, stored, progress, unix_time())) return has_begun ? "running" : "approved";
  return is_stale ? "stale" : has_begun ? "running" : "proposed";
}

PlannedDetails planned_details(const Fleet& fleet, const Consumer& consumer, std::string_view node) {
  PlannedDetails details;
  const Node* target = fleet.find_node(node);
  if (target == nullptr || (!are_bound(consumer, consumer) && target->providers.size() == 1)) return details;
  for (const auto& live : live_plans(fleet)) {
    const StoredPlan& stored = *live;
    const auto own = std::ranges::find(stored.plan.moves, consumer.uuid, &PlannedMove::workload);
    if (own == stored.plan.moves.end() || own->to != target->root().name) continue;
    details.allocations = own->allocations;
    for (const PlannedMove& move : stored.plan.moves) {
      const Consumer* other = move.wave == own->wave ? fleet.consumer(move.workload) : nullptr;
      if (other != nullptr && are_bound(consumer, *other) &&
          progress_of(fleet, stored, move).state == MoveState::kWaiting)
        details.companions.push_back(move.workload);
    }
  }
  return details;
}

Standing standing_of(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                     Timestamp now, Timestamp patience) {
  if (is_with_an_executor(progress, now - patience) || is_approved(fleet, stored, progress, now))
    return Standing::kUnderWay;
  if (!stored.plan.drains || std::ranges::all_of(progress, &MoveProgress::has_ended)) return Standing::kIdle;
  const auto is_closed = [&](const std::string& name) {
    const Node* node = fleet.find_node(name);
    return node != nullptr && !node->is_open();
  };
  if (std::ranges::all_of(stored.plan.drained, is_closed)) return Standing::kOpenDrain;
  return stored.plan.goal != "drain" && now < stored.time + patience ? Standing::kProposedDrain : Standing::kIdle;
}

ProgressWatch::ProgressWatch(const JobContext& context)
    : ticker_(context.ticker("plans", std::chrono::milliseconds(250), Runs::kOnTheLeader,
                             [this, writer = context.writer] { look(*writer); })) {}

void ProgressWatch::look(Writer& writer) {
  // Plans of thousands of moves must not keep a core busy.
  constexpr double kRestPerLook = 20;
  const Snapshot fleet = writer.snapshot();
  if (seen_.lock() == fleet || since_look_.seconds() < kRestPerLook * look_seconds_) return;
  since_look_ = {};
  look_at(fleet, writer);
  look_seconds_ = std::min(since_look_.seconds(), 0.1);
  seen_ = fleet;
}

void ProgressWatch::look_at(const Snapshot& fleet, Writer& writer) {
  const std::set<Uuid> ended_before = std::exchange(ended_, {});
  for (const auto& stored : live_plans(*fleet)) {
    if (ended_before.contains(stored->id) && ended_.insert(stored->id).second) continue;
    std::vector<const PlannedMove*> news;
    bool is_open = false;
    for (const PlannedMove& move : stored->plan.moves) {
      const MoveProgress known = recorded_progress(*fleet, *stored, move);
      if (seen_progress(*fleet, *stored, move, known).state != known.state) news.push_back(&move);
      is_open |= known.state != MoveState::kDone && known.state != MoveState::kSkipped;
    }
    if (!news.empty()) {
      writer.run([&](Transaction& transaction) {
        if (!kPlans.has(transaction.fleet(), stored->id.text())) return;
        for (const PlannedMove* move : news) store_if_changed(transaction, *stored, *move);
      });
    }
    if (!is_open) ended_.insert(stored->id);
  }
}

const JobRegistration<ProgressWatch> kProgressWatchRegistration;

}  // namespace berth

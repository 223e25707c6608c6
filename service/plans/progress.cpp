#include "service/plans/progress.h"

#include "base/text.h"
#include "service/ledger/migrations.h"
#include "service/plans/failed_moves.h"
#include "service/plans/recent_moves.h"

namespace berth {
namespace {

std::string progress_key(const StoredPlan& stored, const PlannedMove& move) {
  return stored.id.text() + ' ' + move.workload.text();
}

MoveProgress recorded_progress(const Fleet& fleet, const StoredPlan& stored, const PlannedMove& move) {
  const std::string* text = fleet.document(kProgressDocuments, progress_key(stored, move));
  // Plans from before states were kept.
  if (text == nullptr)
    return stored.applied ? MoveProgress{MoveState::kDone, "", false, stored.time, stored.time} : MoveProgress{};
  const Json json = Json::parse(*text);
  const auto state = std::ranges::find(kMoveStateNames, json["state"].text()) - kMoveStateNames.begin();
  return {static_cast<MoveState>(state % std::ssize(kMoveStateNames)), json["detail"].text(),
          json["reported"].is_true(), json["began_at"].integer(), json["changed_at"].integer()};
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

// Searching the stored text spares parsing a hundred plans for each move.
std::vector<StoredPlan> plans_moving(const Fleet& fleet, const Uuid& workload) {
  const std::string uuid = workload.text();
  std::vector<StoredPlan> plans;
  for (const auto& [id, text] : live_plans(fleet)) {
    if (text->find(uuid) != std::string::npos) plans.push_back(parse_plan(*text));
  }
  return plans;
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
  const bool is_known = transaction.fleet().document(kProgressDocuments, key) != nullptr;
  const MoveProgress before = is_known ? recorded_progress(transaction.fleet(), stored, move) : MoveProgress();
  if (progress.began_at != 0 && before.began_at == 0)
    remember_move(transaction, {move.workload, move.from, progress.began_at, !stored.was_asked_for()});
  if (progress.state == MoveState::kFailed && before.state != MoveState::kFailed)
    remember_failure(transaction, move.workload, move.to);
  if (transaction.fleet().document(kArchivedPlans, stored.id.text()) != nullptr)
    transaction.record(DropDocument{kArchivedPlans, stored.id.text()});
  transaction.record(PutDocument{kProgressDocuments, key, Cow(json_object([&](JsonWriter& out) {
                                   out.field("state", kMoveStateNames[static_cast<std::size_t>(progress.state)]);
                                   out.field("detail", progress.detail).field("reported", progress.is_reported);
                                   out.field("began_at", progress.began_at).field("changed_at", progress.changed_at);
                                 }))});
}

std::vector<MoveProgress> progress_of(const Fleet& fleet, const StoredPlan& stored) {
  std::vector<MoveProgress> progress;
  for (const PlannedMove& move : stored.plan.moves)
    progress.push_back(seen_progress(fleet, stored, move, recorded_progress(fleet, stored, move)));
  return progress;
}

void report_progress(Transaction& transaction, const StoredPlan& stored, std::string_view workload, MoveState state,
                     std::string detail) {
  const auto uuid = Uuid::parse(workload);
  const auto move = std::ranges::find_if(
      stored.plan.moves, [&](const PlannedMove& each) { return each.workload == uuid || each.name == workload; });
  if (move == stored.plan.moves.end()) fail(Fault::kNotFound, "The plan has no move of {}.", quote(workload));
  const MoveProgress known = recorded_progress(transaction.fleet(), stored, *move);
  if (known.was_called_off() && state <= MoveState::kRunning)
    throw Error(Fault::kConflict, fmt::format("{} is not to move, as {}.", quote(workload), kCalledOff),
                "berth.stale_plan");
  MoveProgress progress = known.becoming(state, "", transaction.now());
  if (state == MoveState::kWaiting) progress.changed_at = transaction.now();
  progress.detail = std::move(detail);
  progress.is_reported = true;
  store_progress(transaction, stored, *move, progress);
}

void note_progress(Transaction& transaction, const Uuid& workload) {
  for (const StoredPlan& stored : plans_moving(transaction.fleet(), workload)) {
    const auto move = std::ranges::find(stored.plan.moves, workload, &PlannedMove::workload);
    if (move != stored.plan.moves.end()) store_if_changed(transaction, stored, *move);
  }
}

void call_off_drains(Transaction& transaction, const std::string& node) {
  for (const auto& [id, text] : live_plans(transaction.fleet())) {
    const StoredPlan stored = parse_plan(*text);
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

PlannedDetails planned_details(const Fleet& fleet, const Consumer& consumer, std::string_view node) {
  PlannedDetails details;
  const Node* target = fleet.find_node(node);
  if (target == nullptr || (!are_bound(consumer, consumer) && target->providers.size() == 1)) return details;
  for (const StoredPlan& stored : plans_moving(fleet, consumer.uuid)) {
    const auto own = std::ranges::find(stored.plan.moves, consumer.uuid, &PlannedMove::workload);
    if (own == stored.plan.moves.end() || own->to != target->root().name) continue;
    details.allocations = own->allocations;
    for (const PlannedMove& move : stored.plan.moves) {
      const Consumer* other = move.wave == own->wave ? fleet.consumer(move.workload) : nullptr;
      if (other != nullptr && are_bound(consumer, *other) &&
          seen_progress(fleet, stored, move, recorded_progress(fleet, stored, move)).state == MoveState::kWaiting)
        details.companions.push_back(move.workload);
    }
  }
  return details;
}

Standing standing_of(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                     Timestamp now, Timestamp patience) {
  if (is_with_an_executor(progress, now - patience)) return Standing::kUnderWay;
  if (!stored.plan.drains || std::ranges::all_of(progress, &MoveProgress::has_ended)) return Standing::kIdle;
  const auto is_closed = [&](const std::string& name) {
    const Node* node = fleet.find_node(name);
    return node != nullptr && !node->is_open();
  };
  if (std::ranges::all_of(stored.plan.drained, is_closed)) return Standing::kOpenDrain;
  return stored.plan.goal != "drain" && now < stored.time + patience ? Standing::kProposedDrain : Standing::kIdle;
}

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
  auto known_plans = std::exchange(plans_, {});
  for (const auto& [id, text] : live_plans(*fleet))
    known_plans.contains(id) ? void(plans_.insert(known_plans.extract(id)))
                             : void(plans_.emplace(id, parse_plan(*text)));
  for (auto& entry : plans_) {
    auto& stored = entry.second;
    if (!stored) continue;
    std::vector<const PlannedMove*> news;
    bool is_open = false;
    for (const PlannedMove& move : stored->plan.moves) {
      const MoveProgress known = recorded_progress(*fleet, *stored, move);
      if (seen_progress(*fleet, *stored, move, known).state != known.state) news.push_back(&move);
      is_open |= known.state != MoveState::kDone && known.state != MoveState::kSkipped;
    }
    if (!news.empty()) {
      writer.run([&](Transaction& transaction) {
        if (transaction.fleet().document(kPlanDocuments, entry.first) == nullptr) return;
        for (const PlannedMove* move : news) store_if_changed(transaction, *stored, *move);
      });
    }
    if (!is_open) stored.reset();
  }
}

}  // namespace berth

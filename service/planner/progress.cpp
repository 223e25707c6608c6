#include "service/planner/progress.h"

#include "base/text.h"
#include "service/ledger/migrations.h"
#include "service/planner/recent_moves.h"
#include "service/planner/review.h"
#include "service/scheduler/moves.h"
#include "service/scheduler/rehearsal.h"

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

MoveProgress changed(MoveProgress progress, MoveState state, std::string detail, Timestamp time) {
  if (progress.state == state) return progress;
  const bool has_begun = state == MoveState::kRunning || state == MoveState::kDone;
  return {state, std::move(detail), false, progress.began_at == 0 && has_begun ? time : progress.began_at, time};
}

// An executor knows best.
MoveProgress seen_progress(const Fleet& fleet, const StoredPlan& stored, const PlannedMove& move,
                           const MoveProgress& known) {
  using enum MoveState;
  if ((known.is_reported && known.state != kWaiting) || known.state == kDone || known.state == kSkipped) return known;
  const Consumer* consumer = fleet.consumer(move.workload);
  if (stand_in_of(fleet, move.workload) != nullptr)
    return changed(known, kRunning, "", std::max(consumer != nullptr ? consumer->updated_at : 0, stored.time));
  if (consumer == nullptr)
    return known.has_ended() ? known : changed(known, kSkipped, "it is gone", std::max(known.changed_at, stored.time));
  const Timestamp time = std::max(consumer->updated_at, stored.time);
  const auto runs_on = [&](const std::string& name) {
    return std::ranges::any_of(fleet.residences(*consumer),
                               [&](const Residence& home) { return fleet.node(home.node).root().name == name; });
  };
  if (runs_on(move.to)) return changed(known, runs_on(move.from) || consumer->move ? kRunning : kDone, "", time);
  if (known.state == kRunning) return changed(known, kFailed, "the move was undone", time);
  return runs_on(move.from) || known.has_ended() ? known
                                                 : changed(known, kSkipped, "it has left " + quote(move.from), time);
}

void store_progress(Transaction& transaction, const StoredPlan& stored, const PlannedMove& move,
                    const MoveProgress& progress) {
  const std::string key = progress_key(stored, move);
  const bool had_begun = transaction.fleet().document(kProgressDocuments, key) != nullptr &&
                         recorded_progress(transaction.fleet(), stored, move).began_at != 0;
  if (progress.began_at != 0 && !had_begun)
    remember_move(transaction, {move.workload, move.from, progress.began_at, !stored.was_asked_for()});
  transaction.record(PutDocument{kProgressDocuments, key, Cow(json_object([&](JsonWriter& out) {
                                   out.field("state", kMoveStateNames[static_cast<std::size_t>(progress.state)]);
                                   out.field("detail", progress.detail).field("reported", progress.is_reported);
                                   out.field("began_at", progress.began_at).field("changed_at", progress.changed_at);
                                 }))});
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
  fleet.documents(kPlanDocuments).for_each([&](const std::string& id, const Cow<std::string>& text) {
    if (text->find(uuid) != std::string::npos) plans.push_back(require_plan(fleet, id));
  });
  return plans;
}

const Chain& chain_of(const Chains& chains, const Plan& plan) {
  const auto chain = chains.find(plan.chain);
  if (chain == chains.end()) fail(Fault::kConflict, "The plan's chain, {}, is gone.", quote(plan.chain));
  return *chain->second;
}

std::set<std::size_t> places_of_done(std::span<const MoveProgress> progress) {
  std::set<std::size_t> places;
  for (std::size_t at = 0; at < progress.size(); ++at) {
    if (progress[at].state == MoveState::kDone) places.insert(at);
  }
  return places;
}

}  // namespace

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
  MoveProgress progress = changed(recorded_progress(transaction.fleet(), stored, *move), state, "", transaction.now());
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

std::vector<Uuid> planned_companions(const Fleet& fleet, const Consumer& consumer, std::string_view node) {
  std::vector<Uuid> companions;
  const Node* target = fleet.find_node(node);
  if (target == nullptr || !are_bound(consumer, consumer)) return companions;
  for (const StoredPlan& stored : plans_moving(fleet, consumer.uuid)) {
    const auto own = std::ranges::find(stored.plan.moves, consumer.uuid, &PlannedMove::workload);
    if (own == stored.plan.moves.end() || own->to != target->root().name) continue;
    for (const PlannedMove& move : stored.plan.moves) {
      const Consumer* other = move.wave == own->wave ? fleet.consumer(move.workload) : nullptr;
      if (other != nullptr && are_bound(consumer, *other) &&
          progress_of(fleet, stored)[&move - stored.plan.moves.data()].state == MoveState::kWaiting)
        companions.push_back(move.workload);
    }
  }
  return companions;
}

std::string why_stale(const Fleet& fleet, const Chains& chains, const StoredPlan& stored,
                      std::span<const MoveProgress> progress) {
  const auto count = [&](MoveState state) { return std::ranges::count(progress, state, &MoveProgress::state); };
  if (stored.applied || count(MoveState::kRunning) > 0 || count(MoveState::kWaiting) == 0) return {};
  if (!chains.contains(stored.plan.chain))
    return fmt::format("The plan's chain, {}, is gone.", quote(stored.plan.chain));
  return review_plan(fleet, chain_of(chains, stored.plan), stored.plan, places_of_done(progress))
      .objection(stored.plan);
}

AppliedPlan apply_stored_plan(Transaction& transaction, const Chains& chains, std::string_view id, bool skip_stale) {
  StoredPlan stored = require_plan(transaction.fleet(), id);
  if (stored.applied) throw Error(Fault::kConflict, "The plan has been applied already.", "berth.stale_plan");
  const auto progress = progress_of(transaction.fleet(), stored);
  const std::set<std::size_t> done = skip_stale ? places_of_done(progress) : std::set<std::size_t>();
  const Review review = review_plan(transaction.fleet(), chain_of(chains, stored.plan), stored.plan, done);
  if (const std::string why = review.objection(stored.plan); !why.empty() && !skip_stale)
    throw Error(Fault::kConflict, why + " With skip_stale=true, the moves that hold are applied.", "berth.stale_plan");
  transaction.events().origin.why = fmt::format("plan {}, for {}", stored.id.text(), stored.plan.goal);
  record_moves(transaction, review);
  for (std::size_t at = 0; at < progress.size(); ++at) {
    const auto stale = review.stale.find(at);
    MoveProgress now = progress[at];
    if (stale == review.stale.end()) {
      now = changed(now, MoveState::kDone, "", transaction.now());
    } else if (now.state == MoveState::kWaiting) {
      now = changed(now, MoveState::kSkipped, stale->second, transaction.now());
    }
    store_progress(transaction, stored, stored.plan.moves[at], now);
  }
  stored.applied = true;
  store_plan(transaction, stored);
  return {std::move(stored), review.stale};
}

AppliedPlan apply_stored_plan(Writer& writer, Origin origin, const Chains& chains, std::string_view id,
                              bool skip_stale) {
  AppliedPlan applied;
  const auto apply = [&](Transaction& transaction) {
    transaction.events().origin = origin;
    applied = apply_stored_plan(transaction, chains, id, skip_stale);
    origin = transaction.events().origin;
  };
  const auto from_snapshot = [&] {
    std::optional<Rehearsal> rehearsal;
    try {
      rehearsal.emplace(writer.snapshot(), apply);
    } catch (const Error&) {
      // For the feed, which hears of every refusal.
      writer.run([&, error = std::current_exception()](Transaction& transaction) {
        transaction.events().origin = origin;
        std::rethrow_exception(error);
      });
    }
    writer.run([&](Transaction& transaction) {
      transaction.events().origin = origin;
      rehearsal.value().replay(transaction, chain_of(chains, applied.stored.plan));
    });
  };
  try_optimism(from_snapshot, [&] { writer.run(apply); });
  return applied;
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
  const Fleet::Documents& documents = fleet->documents(kPlanDocuments);
  std::erase_if(plans_, [&](const auto& entry) { return documents.find(entry.first) == nullptr; });
  documents.for_each([&](const std::string& id, const auto& /*text*/) {
    if (!plans_.contains(id)) plans_.emplace(id, require_plan(*fleet, id));
  });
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

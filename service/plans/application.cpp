#include "service/plans/application.h"

#include "base/text.h"
#include "service/plans/moves_config.h"
#include "service/scheduler/chain.h"
#include "service/scheduler/rehearsal.h"

namespace berth {
namespace {

const Chain& chain_of(const Sections& config, const Plan& plan) {
  const auto chain = config.of<Chains>().find(plan.chain);
  if (chain == config.of<Chains>().end()) fail(Fault::kConflict, "The plan's chain, {}, is gone.", quote(plan.chain));
  return *chain->second;
}

std::set<std::size_t> places_where(std::size_t count, const std::function<bool(std::size_t)>& holds) {
  std::set<std::size_t> places;
  for (std::size_t at = 0; at < count; ++at) {
    if (holds(at)) places.insert(at);
  }
  return places;
}

// The workload, if the ledger still has it where the move starts.
const Consumer* at_source(const Fleet& fleet, const PlannedMove& move) {
  const Consumer* consumer = fleet.consumer(move.workload);
  return consumer != nullptr && node_name_of(fleet, *consumer) == move.from ? consumer : nullptr;
}

const PlannedMove* first_claimed_elsewhere(const Fleet& fleet, const Plan& plan,
                                           std::span<const MoveProgress> progress) {
  for (std::size_t at = 0; at < progress.size(); ++at) {
    const Consumer* consumer = progress[at].was_given_up() ? nullptr : at_source(fleet, plan.moves[at]);
    if (consumer != nullptr && consumer->is_claimed_elsewhere()) return &plan.moves[at];
  }
  return nullptr;
}

std::vector<std::string> still_to_be_empty(const Fleet& fleet, const Plan& plan, std::span<const MoveProgress> progress,
                                           const Review& review) {
  std::set<std::pair<Uuid, std::string_view>> leaving;
  for (std::size_t at = 0; at < progress.size(); ++at) {
    if (!progress[at].has_ended() && !review.stale.contains(at))
      leaving.emplace(plan.moves[at].workload, plan.moves[at].from);
  }
  std::vector<std::string> nodes;
  for (const std::string& name : plan.switch_off) {
    const Node* node = fleet.find_node(name);
    if (node == nullptr || node->has_holds()) continue;
    bool will_be_empty = true;
    node->consumers.scan_from(Uuid(), [&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      return will_be_empty = leaving.contains({consumer->constraints().stands_in_for.value_or(uuid), name});
    });
    if (will_be_empty) nodes.push_back(name);
  }
  return nodes;
}

void check_that_it_is_ours(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                           Standing standing, bool forces) {
  if (stored.applied) throw Error(Fault::kConflict, "The plan has been applied already.", "berth.stale_plan");
  if (standing == Standing::kUnderWay) {
    throw Error(Fault::kConflict, "An executor is carrying the plan out, so its moves are recorded as they are made.",
                "berth.plan_under_way");
  }
  if (const PlannedMove* move = forces ? nullptr : first_claimed_elsewhere(fleet, stored.plan, progress)) {
    throw Error(Fault::kConflict,
                fmt::format("The claim of {} came through Placement's API or a driver, whose owner must make the move. "
                            "With force=true, it is recorded all the same.",
                            quote(move->name)),
                "berth.claimed_elsewhere");
  }
}

}  // namespace

Outlook outlook_of(const Fleet& fleet, const StoredPlan& stored, std::span<const MoveProgress> progress,
                   const Sections* config) {
  const Plan& plan = stored.plan;
  Outlook outlook{.is_claimed_elsewhere = first_claimed_elsewhere(fleet, plan, progress) != nullptr};
  const auto count = [&](MoveState state) { return std::ranges::count(progress, state, &MoveProgress::state); };
  Review review;
  if (const auto off = std::ranges::find_if(progress, &MoveProgress::was_called_off); off != progress.end()) {
    outlook.why_stale = fmt::format("The plan no longer holds: {}.", off->detail);
  } else if (config != nullptr && count(MoveState::kRunning) == 0 && count(MoveState::kWaiting) > 0) {
    if (config->of<Chains>().contains(plan.chain)) {
      const auto ended = places_where(progress.size(), [&](std::size_t at) {
        return progress[at].state == MoveState::kDone || (progress[at].has_ended() && progress[at].is_reported);
      });
      review = review_plan(fleet, chain_of(*config, plan), plan, ended);
      outlook.why_stale = review.objection(plan);
    } else {
      outlook.why_stale = fmt::format("The plan's chain, {}, is gone.", quote(plan.chain));
    }
  }
  outlook.switch_off = still_to_be_empty(fleet, plan, progress, review);
  return outlook;
}

AppliedPlan apply_stored_plan(Transaction& transaction, const Sections& config, const PlanApplication& application) {
  const Fleet& fleet = transaction.fleet();
  StoredPlan stored = require_plan(fleet, application.plan_id);
  const Plan& plan = stored.plan;
  const auto progress = progress_of(fleet, stored);
  check_that_it_is_ours(
      fleet, stored, progress,
      standing_of(fleet, stored, progress, transaction.now(), config.of<MovesConfig>().timeout_seconds),
      application.forces);
  // A move that was only reported as done is still to be recorded.
  const auto left_out = places_where(progress.size(), [&](std::size_t at) {
    return progress[at].was_given_up() || (application.skips_stale && progress[at].state == MoveState::kDone &&
                                           at_source(fleet, plan.moves[at]) == nullptr);
  });
  Review review = review_plan(fleet, chain_of(config, plan), plan, left_out);
  for (const std::size_t at : left_out) {
    const std::string_view state = kMoveStateNames[static_cast<std::size_t>(progress[at].state)];
    if (progress[at].was_given_up())
      review.stale[at] = progress[at].is_reported ? fmt::format("it was reported as {}", state) : progress[at].detail;
  }
  if (const std::string why = review.objection(plan); !why.empty() && !application.skips_stale)
    throw Error(Fault::kConflict, why + " With skip_stale=true, the moves that hold are applied.", "berth.stale_plan");
  transaction.events().origin.why = fmt::format("plan {}, for {}", stored.id.text(), plan.goal);
  record_moves(transaction, review);
  for (std::size_t at = 0; at < progress.size(); ++at) {
    const auto stale = review.stale.find(at);
    MoveProgress now = progress[at];
    if (stale == review.stale.end()) {
      now = now.becoming(MoveState::kDone, "", transaction.now());
    } else if (now.state == MoveState::kWaiting) {
      now = now.becoming(MoveState::kSkipped, stale->second, transaction.now());
    }
    store_progress(transaction, stored, plan.moves[at], now);
  }
  stored.applied = true;
  store_plan(transaction, stored);
  return {std::move(stored), review.stale};
}

AppliedPlan apply_stored_plan(Writer& writer, Origin origin, const Sections& config,
                              const PlanApplication& application) {
  AppliedPlan applied;
  const auto apply = [&](Transaction& transaction) {
    transaction.events().origin = origin;
    applied = apply_stored_plan(transaction, config, application);
    origin = transaction.events().origin;
  };
  const auto from_snapshot = [&] {
    std::optional<Rehearsal> rehearsal;
    try {
      rehearsal.emplace(writer.snapshot(), apply);
    } catch (const Error&) {
      writer.refuse(origin);
    }
    const Chain& chain = chain_of(config, applied.stored.plan);
    rehearsal.value().write(writer, chain, [&](Transaction& transaction) {
      transaction.events().origin = origin;
      rehearsal.value().replay(transaction, chain);
    });
  };
  try_optimism(from_snapshot, [&] { writer.run(apply); });
  return applied;
}

}  // namespace berth

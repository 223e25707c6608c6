#include "service/executor/admission.h"

#include "service/cloud/watch.h"
#include "service/plans/executor_config.h"
#include "service/plans/rebalancer.h"
#include "service/plans/recent_moves.h"
#include "service/scheduler/moves.h"

namespace berth {
namespace {

// These are needed wherever the other workloads are.
bool is_forced(const PlannedMove& move) { return move.why == "drain" || move.why == kEvacuate || move.why == "rule"; }

// Holds both ends of a move in a private fleet. Returns why it cannot; empty if it has.
std::string hold_both_ends(Transaction& transaction, const Chain& chain, const Uuid& workload, const std::string& to) {
  const Consumer* consumer = transaction.fleet().consumer(workload);
  if (consumer == nullptr) return "it is gone";
  PlannedDetails planned = planned_details(transaction.fleet(), *consumer, to);
  try {
    const Decision decision = begin_move(
        transaction, chain, workload.text(),
        {.node = to, .companions = std::move(planned.companions), .planned = std::move(planned.allocations)});
    return decision.is_refusal() ? refusal_in_words(decision) : "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string limit_on(const Fleet& fleet, const Sections& config, const Approval& approval, const MoveOrder& order,
                     Timestamp now) {
  if (is_rebalancer_stopped(fleet)) return "the stop switch is thrown";
  const RebalancerConfig& rebalancer = config.of<RebalancerConfig>();
  if (approval.is_automatic && rebalancer.is_quiet(now)) return "these are the rebalancer's quiet hours";
  if (approval.is_automatic && rebalancer.max_moves_per_hour > 0 &&
      moved_this_hour(fleet, now).size() >= rebalancer.max_moves_per_hour)
    return "the rebalancer's max_moves_per_hour is used up";
  const auto running = kRunningMoves.rows(fleet);
  if (running.size() >= config.of<ExecutorConfig>().max_running) return "max_running moves are under way";
  // A plan's own waves keep to the limits of each node, but know nothing of another plan's moves.
  const PlannedMove& move = order.move;
  for (const auto& [uuid, other] : running) {
    const bool shares_a_node =
        other->from == move.from || other->from == move.to || other->to == move.from || other->to == move.to;
    if (uuid == move.workload.text() || (shares_a_node && other->plan != order.plan.id))
      return fmt::format("the plan {} uses one of its nodes", other->plan.text());
  }
  return "";
}

std::string stale_source(const Fleet& fleet, const Sections& config, Timestamp now) {
  for (const CloudSourceKind& kind : configured_sources(config)) {
    const double allowed =
        std::max(static_cast<double>(config.of<ExecutorConfig>().max_lag), 3 * kind.interval(config));
    if (kind.is_dry_run(config)) return fmt::format("[{}] has dry_run set, so its rules are not known", kind.name);
    if (link_to(fleet, kind.name).lag(now) > allowed)
      return fmt::format("[{}] has not been read for over {:.0f} seconds", kind.name, allowed);
  }
  return "";
}

bool rests_on_samples(const MoveOrder& order) {
  const std::string& goal = order.plan.plan.goal;
  return !is_forced(order.move) && (goal == "slowdown" || goal == "balance" || goal == "consolidate");
}

std::string lost_ground(const MoveOrder& order, std::span<const MoveProgress> progress) {
  const auto& moves = order.plan.plan.moves;
  for (std::size_t at = 0; at < moves.size() && !is_forced(order.move); ++at) {
    if (moves[at].wave < order.move.wave && moves[at].from == order.move.to && progress[at].was_given_up())
      return fmt::format("{} has not left its target", quote(moves[at].name));
  }
  return "";
}

std::string ledgers_objection(const Fleet& fleet, const Sections& config, const MoveOrder& order) {
  const Consumer* consumer = fleet.consumer(order.move.workload);
  if (consumer == nullptr) return "it is gone";
  if (node_name_of(fleet, *consumer) != order.move.from) return "it has left " + quote(order.move.from);
  if (const std::string_view why = why_it_stays(fleet, *consumer); !why.empty()) return std::string(why);
  const Chain& chain = config.of<Chains>().named_or_default(order.plan.plan.chain);
  Fleet copy = fleet;
  std::vector<Change> changes;
  Transaction transaction(copy, changes, unix_time());
  // The mirror may not show yet what a move that has just started holds on its target.
  for (const auto& [uuid, running] : kRunningMoves.rows(fleet)) {
    const Consumer* mover = fleet.find_consumer(uuid);
    if (mover != nullptr && running->to == order.move.to && node_name_of(fleet, *mover) == running->from)
      hold_both_ends(transaction, chain, mover->uuid, running->to);
  }
  return hold_both_ends(transaction, chain, order.move.workload, order.move.to);
}

}  // namespace berth

#include "service/planner/undo.h"

#include <ranges>

#include "base/text.h"
#include "service/planner/failover_check.h"
#include "service/planner/waves.h"

namespace berth {
namespace {

constexpr Motive kUndoMotive{kUndoCause, Need::kDrain};

// Returns why it stays, or nothing.
std::string send_back(Proposal& proposal, const Cow<Consumer>& consumer, const PlannedMove& move) {
  const Node* origin = proposal.fleet().find_node(move.from);
  if (origin == nullptr || !origin->is_open()) return fmt::format("{} is gone, closed or down", quote(move.from));
  const NodeId id = origin->id;
  if (proposal.fleet().node(home_of(proposal.fleet(), *consumer)).root().name != move.to)
    return "it has moved on since";
  if (const auto why = proposal.why_fixed(*consumer, kUndoMotive.need); !why.empty()) return std::string(why);
  if (proposal.try_move(proposal.unit_of(consumer), id, kUndoMotive)) return {};
  return fmt::format("{} no longer admits it", quote(move.from));
}

}  // namespace

Plan plan_undoing(const Fleet& fleet, const Chain& chain, const PlanRequest& request,
                  std::span<const PlannedMove> made) {
  const PlanContext context(fleet, chain, request);
  Proposal proposal(context);
  Plan plan{.chain = chain.name, .goal = std::string(kUndoCause)};
  for (const PlannedMove& move : made | std::views::reverse) {
    const auto* consumer = fleet.consumers().find(move.workload);
    if (consumer == nullptr || proposal.has_moved(**consumer)) continue;
    if (std::string why = send_back(proposal, *consumer, move); !why.empty())
      plan.stranded.emplace_back(move.name, std::move(why));
  }
  plan.say(fmt::format("Moves that are taken back: {} of {}.", proposal.size(), made.size()));
  write_moves(proposal, plan);
  name_uncovered(proposal, {}, plan);
  return plan;
}

}  // namespace berth

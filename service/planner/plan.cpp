#include "service/planner/plan.h"

#include "base/text.h"
#include "service/capacity/preemption.h"
#include "service/ledger/migrations.h"
#include "service/planner/drain.h"
#include "service/planner/goal.h"
#include "service/planner/rules.h"
#include "service/planner/waves.h"

namespace berth {
namespace {

std::vector<NodeId> nodes_to_drain(const Fleet& fleet, const PlanRequest& request) {
  std::set<NodeId> nodes;
  for (const auto& name : request.drain) {
    const Node* node = fleet.find_node(name);
    if (node == nullptr) invalid("drain: there is no node {}.", quote(name));
    nodes.insert(node->id);
  }
  return {nodes.begin(), nodes.end()};
}

void add_sentence(std::string& text, std::string_view sentence) {
  if (!sentence.empty()) text.append(text.empty() ? "" : " ").append(sentence);
}

}  // namespace

std::int64_t memory_mb_of(const Consumer& consumer) {
  std::int64_t sum = 0;
  for (const Allocation& held : consumer.allocations) sum += held.resource == kMemoryMb ? held.amount : 0;
  return sum;
}

double PlanRequest::price_of(const Consumer& consumer) const {
  constexpr double kMemoryThatDoublesThePrice = 64 << 10;
  return (min_gain + kNoticeableGain) *
         (1 + (static_cast<double>(memory_mb_of(consumer)) / kMemoryThatDoublesThePrice));
}

std::string_view why_it_stays(const Fleet& fleet, const Consumer& consumer) {
  const Constraints& constraints = consumer.constraints();
  if (constraints.pinned && !constraints.stands_in_for) return "it is pinned";
  const auto homes = fleet.residences(consumer);
  if (consumer.move || consumer.type.text() == "MIGRATION" || homes.size() > 1 || constraints.stands_in_for ||
      (consumer.moved_at > 0 && stand_in_of(fleet, consumer.uuid) != nullptr))
    return "it is on the move";
  if (constraints.preemptible && is_promised(fleet, consumer.uuid)) return "it is about to be pre-empted";
  if (fleet.node(homes.front().node).is_down()) return "its node is down";
  return constraints.property(kHeldProperty).text();
}

void check_chain_for_plans(const Chain& chain) {
  if (chain.min_max)
    invalid("chain: {} scales its costs for each decision, so they cannot be summed over a plan.", quote(chain.name));
}

Plan make_plan(const Fleet& fleet, const Chain& chain, const PlanRequest& request) {
  check_chain_for_plans(chain);
  const Goal* goal = request.goal.empty() ? nullptr : &require_goal(request.goal);
  const std::vector<NodeId> drained = nodes_to_drain(fleet, request);
  const PlanContext context(fleet, chain, request, drained);
  Proposal proposal(context);
  Plan plan{.chain = chain.name, .goal = goal != nullptr ? request.goal : "drain", .drains = !drained.empty()};
  for (const NodeId node : drained) plan.drained.push_back(fleet.node(node).root().name);
  if (request.max_moves == 0) plan.reason = "max_moves is 0.";

  drain(proposal, drained);
  if (plan.drains) add_sentence(plan.reason, fmt::format("Moves for the drain: {}.", proposal.size()));
  if (goal != nullptr) {
    if (request.only.empty()) add_sentence(plan.reason, mend_rules(proposal, plan));
    add_sentence(plan.reason, goal->pursue(proposal, plan));
    if (goal->score != nullptr) {
      plan.score_before = goal->score(fleet);
      plan.score_after = goal->score(proposal.fleet());
    }
  }
  if (const std::size_t left = list_stranded(proposal, drained, plan); left > 0)
    add_sentence(plan.reason, fmt::format("Left on drained nodes: {}.", left));
  write_moves(proposal, plan);
  return plan;
}

}  // namespace berth

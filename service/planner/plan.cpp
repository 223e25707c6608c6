#include "service/planner/plan.h"

#include "base/text.h"
#include "service/capacity/preemption.h"
#include "service/ledger/migrations.h"
#include "service/planner/drain.h"
#include "service/planner/failover_check.h"
#include "service/planner/goal.h"
#include "service/planner/reasons.h"
#include "service/planner/rules.h"
#include "service/planner/waves.h"

namespace berth {
namespace {

std::vector<NodeId> down_nodes_in_use(const Fleet& fleet) {
  std::vector<NodeId> nodes;
  fleet.for_each_node([&](const Node& node) {
    if (node.workload_count() > 0 && !node.is_open() && node.is_down()) nodes.push_back(node.id);
  });
  return nodes;
}

void pursue(const Goal& goal, Proposal& proposal, Plan& plan) {
  const bool mends = proposal.request().only.empty();
  const bool weighs_memory = goal.weighs_memory && proposal.chain().charged.has(SlowdownSource::kDemand);
  if (mends) plan.say(mend_rules(proposal, plan));
  if (mends && !weighs_memory) plan.say(mend_memory(proposal, plan));
  const std::size_t forced = proposal.size();
  proposal.keep_failover_from_here();
  goal.pursue(proposal, plan);
  if (mends && weighs_memory) plan.say(mend_memory(proposal, plan));
  if (goal.score != nullptr) {
    plan.score_before = goal.score(proposal.context().start);
    plan.score_after = goal.score(proposal.fleet());
  }
  if (proposal.size() == forced && !goal.evacuates) plan.say(who_may_not_move(proposal));
}

}  // namespace

double PlanRequest::price_of(const Fleet& fleet, const Consumer& consumer) const {
  constexpr double kCopyThatDoublesThePrice = 64 << 10;
  return (min_gain + kNoticeableGain) *
         (1 + (static_cast<double>(copied_mb(fleet, consumer)) / kCopyThatDoublesThePrice));
}

bool PlanRequest::is_sticky(const Consumer& consumer) const {
  return consumer.constraints().sticky || std::ranges::count(sticky_projects, consumer.project) > 0 ||
         (sticky_above_mb > 0 && consumer.workload().amount(kMemoryMb) > sticky_above_mb);
}

std::string_view why_it_stays(const Fleet& fleet, const Consumer& consumer) {
  const Constraints& constraints = consumer.constraints();
  if (constraints.pinned && !constraints.stands_in_for) return "it is pinned";
  if (consumer.move || consumer.type.text() == "MIGRATION" || fleet.residences(consumer).size() > 1 ||
      constraints.stands_in_for || (consumer.moved_at > 0 && stand_in_of(fleet, consumer.uuid) != nullptr))
    return "it is on the move";
  if (constraints.preemptible && is_promised(fleet, consumer.uuid)) return "it is about to be pre-empted";
  return constraints.property(kHeldProperty).text();
}

void set_closed(Fleet& fleet, NodeId node, bool is_closed) {
  Provider root = fleet.node(node).root();
  if (root.has_trait(kDisabledTrait) == is_closed) return;
  is_closed ? root.traits.push_back(kDisabledTrait) : void(std::erase(root.traits, kDisabledTrait));
  fleet.apply(PutProvider{Cow(std::move(root))});
}

std::vector<NodeId> close_nodes(Fleet& fleet, std::span<const std::string> names) {
  std::set<NodeId> nodes;
  for (const auto& name : names) {
    const Node* node = fleet.find_node(name);
    if (node == nullptr) invalid("drain: there is no node {}.", quote(name));
    nodes.insert(node->id);
  }
  for (const NodeId node : nodes) set_closed(fleet, node, true);
  return {nodes.begin(), nodes.end()};
}

void check_chain_for_plans(const Chain& chain) {
  if (chain.min_max)
    invalid("chain: {} scales its costs for each decision, so they cannot be summed over a plan.", quote(chain.name));
}

Plan make_plan(Fleet fleet, const Chain& chain, const PlanRequest& request) {
  check_chain_for_plans(chain);
  const Goal* goal = request.goal.empty() ? nullptr : &require_goal(request.goal);
  const std::vector<NodeId> drained = close_nodes(fleet, request.drain);
  const PlanContext context(fleet, chain, request);
  Proposal proposal(context);
  Plan plan{.chain = chain.name, .goal = goal != nullptr ? request.goal : "drain", .drains = !drained.empty()};
  for (const NodeId node : drained) plan.drained.push_back(fleet.node(node).root().name);
  if (request.max_moves == 0) plan.say("max_moves is 0.");

  std::vector<NodeId> down;
  std::ranges::set_difference(down_nodes_in_use(fleet), drained, std::back_inserter(down));
  const bool evacuates = goal != nullptr && goal->evacuates && !down.empty();
  std::vector<NodeId> emptied = drained;
  if (evacuates) emptied.insert(emptied.end(), down.begin(), down.end());
  drain(proposal, emptied);
  if (plan.drains || evacuates)
    plan.say(fmt::format("Moves for {}: {}.", plan.drains ? "the drain" : "nodes that are down", proposal.size()));
  if (goal != nullptr) pursue(*goal, proposal, plan);
  if (const std::size_t left = list_stranded(proposal, emptied, plan); left > 0)
    plan.say(fmt::format("Left on {}: {}.", plan.drains ? "drained nodes" : "nodes that are down", left));
  if (goal != nullptr && !goal->evacuates && !down.empty())
    plan.say(fmt::format("Nodes that are down: {}. A drain, or the goal repair, finds homes for their workloads.",
                         down.size()));
  write_moves(proposal, plan);
  name_uncovered(proposal, drained, plan);
  return plan;
}

}  // namespace berth

#include "service/planner/rescue.h"

#include "models/qoe/forecast.h"
#include "service/planner/failover_check.h"
#include "service/planner/waves.h"

namespace berth {
namespace {

constexpr std::size_t kMostStrandedNamed = 100;

float shortfall_of(const Fleet& fleet, const Sufferer& sufferer) {
  const Consumer* workload = fleet.consumer(sufferer.workload);
  if (workload == nullptr || home_of(fleet, *workload) != sufferer.node) return 0;
  return QoeObjective(fleet.declared_class(workload->workload_class), workload->constraints().limits)
      .shortfall(sufferer.qoe);
}

NodeSet nodes_meeting_objective(const Question& question) {
  NodeSet nodes;
  QoeForecast forecast(question);
  question.fleet.for_each_node([&](const Node& node) {
    const auto effect = node.id != question.home ? forecast.on_newcomer(node) : std::nullopt;
    if (effect && effect->source != QoeSource::kAverage && effect->objective.shortfall(effect->after) == 0)
      nodes.insert(node.id);
  });
  return nodes;
}

bool rescue(Proposal& proposal, const Cow<Consumer>& consumer, NodeId home) {
  Fleet without = proposal.fleet();
  without.apply(DropConsumer{consumer->uuid});
  const Workload workload = proposal.moving(*consumer);
  const Chain& chain = proposal.chain();
  const NodeSet targets = nodes_meeting_objective({without, workload, chain.indexes, false, home, chain.charged});
  return proposal.try_cheapest(proposal.unit_of(consumer), {kRescueCause, Need::kRule}, &targets);
}

}  // namespace

Plan plan_rescues(const Fleet& fleet, const Chain& chain, std::span<const Sufferer> sufferers,
                  const PlanRequest& request) {
  std::vector<std::pair<float, const Sufferer*>> by_need;
  for (const auto& sufferer : sufferers) {
    if (const float shortfall = shortfall_of(fleet, sufferer); shortfall > 0)
      by_need.emplace_back(-shortfall, &sufferer);
  }
  std::ranges::sort(by_need);

  const PlanContext context(fleet, chain, request);
  Proposal proposal(context);
  Plan plan{.chain = chain.name, .goal = std::string(kRescueCause), .rescues = true};
  std::set<NodeId> relieved;  // A neighbour's move may have helped the others there already.
  for (const auto& [need, sufferer] : by_need) {
    if (proposal.moves_left() == 0 || proposal.time_left() < 0) break;
    if (relieved.contains(sufferer->node)) continue;
    const Cow<Consumer>& consumer = *fleet.consumers().find(sufferer->workload);
    const std::string_view why = proposal.why_fixed(*consumer, Need::kGoal);
    if (why.empty() && rescue(proposal, consumer, sufferer->node)) {
      relieved.insert(sufferer->node);
    } else if (plan.stranded.size() < kMostStrandedNamed) {
      plan.stranded.emplace_back(consumer->display_name(),
                                 why.empty() ? "no node is predicted to meet its objective" : why);
    }
  }
  plan.reason = fmt::format("Of {} workloads that miss their QoE objective, {} can move to a node that meets it.",
                            by_need.size(), relieved.size());
  write_moves(proposal, plan);
  name_uncovered(proposal, {}, plan);
  return plan;
}

}  // namespace berth

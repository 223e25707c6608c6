#include "service/planner/rescue.h"

#include "base/clock.h"
#include "models/qoe/forecast.h"
#include "service/scheduler/evaluation.h"

namespace berth {
namespace {

constexpr std::size_t kMostStrandedNamed = 100;

float shortfall_of(const Fleet& fleet, const Sufferer& sufferer) {
  const Consumer* workload = fleet.consumer(sufferer.workload);
  if (workload == nullptr || fleet.residences(*workload).front().node != sufferer.node) return 0;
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

// Makes the move in `fleet`, if there is one.
std::optional<PlannedMove> rescue(Fleet& fleet, const Chain& chain, Consumer consumer, NodeId home) {
  Fleet without = fleet;
  without.apply(DropConsumer{consumer.uuid});
  const Workload workload = consumer.workload();
  const NodeSet targets =
      nodes_meeting_objective({without, workload, chain.indexes, false, chain.weigher_names, home, chain.charged});
  Evaluation evaluation(without, chain, workload, false, home);
  const Ranking ranking = evaluation.rank({.among = &targets});
  if (ranking.best.empty() || ranking.best_effort) return std::nullopt;
  const Node& target = without.node(ranking.best.front().id);
  PlannedMove move{consumer.uuid, consumer.display_name(), without.node(home).root().name, target.root().name,
                   evaluation.cost(home) - evaluation.cost(target.id)};
  consumer.allocations = fit(without, target, workload);
  fleet.apply(PutConsumer{Cow(std::move(consumer))});
  return move;
}

// A neighbour's move may have helped it already.
bool is_relieved(const Fleet& fleet, const Plan& plan, const Sufferer& sufferer) {
  return std::ranges::count(plan.moves, fleet.node(sufferer.node).root().name, &PlannedMove::from) > 0;
}

}  // namespace

Plan plan_rescues(const Fleet& fleet, const Chain& chain, std::span<const Sufferer> sufferers,
                  const PlanRequest& request) {
  const Stopwatch watch;
  std::vector<std::pair<float, const Sufferer*>> by_need;
  for (const auto& sufferer : sufferers) {
    if (const float shortfall = shortfall_of(fleet, sufferer); shortfall > 0)
      by_need.emplace_back(-shortfall, &sufferer);
  }
  std::ranges::sort(by_need);

  Plan plan{.chain = chain.name, .rescues = true};
  Fleet result = fleet;
  for (const auto& [need, sufferer] : by_need) {
    if (plan.moves.size() == request.max_moves || watch.seconds() > request.time_limit_seconds) break;
    if (is_relieved(fleet, plan, *sufferer)) continue;
    const Consumer& consumer = *fleet.consumer(sufferer->workload);
    std::string_view why = why_it_stays(fleet, consumer);
    if (why.empty() && request.is_cooling_down(consumer)) why = "it is cooling down";
    if (const auto move = why.empty() ? rescue(result, chain, consumer, sufferer->node) : std::nullopt) {
      plan.gain += plan.moves.emplace_back(*move).gain;
    } else if (plan.stranded.size() < kMostStrandedNamed) {
      plan.stranded.emplace_back(consumer.display_name(),
                                 why.empty() ? "no node is predicted to meet its objective" : why);
    }
  }
  plan.reason = fmt::format("Of {} workloads that miss their QoE objective, {} can move to a node that meets it.",
                            by_need.size(), plan.moves.size());
  if (plan.moves.empty()) return plan;
  plan.before = mean_slowdown(fleet, chain.indexes);
  plan.after = mean_slowdown(result, chain.indexes);
  return plan;
}

}  // namespace berth

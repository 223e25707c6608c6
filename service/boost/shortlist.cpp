#include "service/boost/shortlist.h"

#include <cmath>

#include "base/error.h"

namespace berth {
namespace {

constexpr std::size_t kMostRivals = 128;
// Every claim shifts all costs a little, through the rebate. This is far less than a claim adds to its own node.
constexpr float kCostDrift = 1e-5F;

bool still_holds(const Shortlist& shortlist, const Ranking& now) {
  if (now.best.empty() || now.best_effort) return false;
  if (shortlist.is_complete) return true;
  // No node off the list was cheaper than the last one on it.
  const float bar = shortlist.ranking.best.back().cost;
  return now.best.size() == shortlist.wanted && now.best.front().cost <= bar + (kCostDrift * (1 + std::abs(bar)));
}

}  // namespace

std::optional<Shortlist> draw_shortlist(const Fleet& snapshot, const Chain& chain, const Workload& workload,
                                        std::size_t explained, std::size_t rivals) {
  if (!chain.has_absolute_costs() || !workload.constraints.reservation.empty()) return std::nullopt;
  if (!workload.name.empty() && snapshot.find_consumer(workload.name) != nullptr) return std::nullopt;
  Shortlist shortlist{.wanted = std::max(chain.alternates + 1, explained), .nodes_removed = snapshot.nodes_removed()};
  const Scope scope{.top = shortlist.wanted + std::min(rivals, kMostRivals),
                    .turn = snapshot.consumers().size() + rivals,
                    .counts_all = explained > 0};
  try {
    shortlist.ranking = Evaluation(snapshot, chain, workload).rank(scope);
  } catch (const Error&) {
    return std::nullopt;  // Like a refusal, it may not hold on the tip.
  }
  if (shortlist.ranking.best.empty() || shortlist.ranking.best_effort) return std::nullopt;
  shortlist.is_complete = shortlist.ranking.best.size() < scope.top;
  return shortlist;
}

std::optional<Decision> claim_from(const Shortlist& shortlist, Transaction& transaction, const Chain& chain,
                                   const Workload& workload) {
  const Fleet& fleet = transaction.fleet();
  if (auto earlier = earlier_decision(fleet, chain, workload)) return earlier;
  check_group(fleet, workload);
  if (fleet.nodes_removed() != shortlist.nodes_removed) return std::nullopt;
  NodeSet listed;
  for (const ScoredNode& node : shortlist.ranking.best) listed.insert(node.id);
  Ranking ranking =
      Evaluation(fleet, chain, workload).rank({.top = shortlist.wanted, .among = &listed, .with_parts = true});
  if (!still_holds(shortlist, ranking)) return std::nullopt;
  // The funnel covers both looks.
  ranking.considered = shortlist.ranking.considered;
  for (std::size_t step = 0; step < ranking.removed.size(); ++step)
    ranking.removed[step] += shortlist.ranking.removed[step];
  const NodeId chosen = ranking.best.front().id;
  Decision decision = describe(fleet, chain, workload, std::move(ranking));
  claim(transaction, workload, chosen, decision);
  return decision;
}

}  // namespace berth

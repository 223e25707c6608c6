#include "service/placing/schedule.h"

#include "service/capacity/reservations.h"

namespace berth {

Decision schedule(Transaction& transaction, const Chain& chain, const Workload& workload, std::size_t explained) {
  const Fleet& fleet = transaction.fleet();
  if (auto earlier = earlier_decision(fleet, chain, workload)) return std::move(*earlier);
  check_group(fleet, workload);
  if (!workload.constraints.reservation.empty()) return schedule_reserved(transaction, chain, workload, explained);
  // Counting workloads rather than calls makes a dry run look at the nodes that the real request would.
  const Scope scope{.top = std::max(chain.alternates + 1, explained),
                    .turn = fleet.consumers().size(),
                    .with_parts = true,
                    .counts_all = explained > 0};
  Ranking ranking = Evaluation(fleet, chain, workload).rank(scope);
  if (ranking.best.empty()) return refusal(fleet, chain, workload);
  const NodeId chosen = ranking.best.front().id;
  Decision decision = describe(fleet, chain, workload, std::move(ranking));
  claim(transaction, workload, chosen, decision);
  return decision;
}

}  // namespace berth

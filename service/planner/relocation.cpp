#include "service/planner/relocation.h"

namespace berth {
namespace {

std::vector<Workload> lift_all(Trial& trial, const Fleet& fleet, const Chain& chain, std::span<Relocation> moves) {
  std::vector<Workload> workloads;
  for (Relocation& move : moves) {
    trial.lift(move.before);
    move.gain = trial.weigh(workloads.emplace_back(chain.moving(fleet, *move.before)), move.from).cost(move.from);
  }
  return workloads;
}

}  // namespace

bool are_bound(const Consumer& a, const Consumer& b) {
  const auto& group = a.constraints().group;
  return group && group->policy == Policy::kAffinity && group == b.constraints().group;
}

bool move_together(Fleet& fleet, const Chain& chain, std::span<Relocation> moves, const NodeSet* among) {
  Trial trial(fleet, chain);
  const std::vector<Workload> workloads = lift_all(trial, fleet, chain, moves);
  for (auto workload = workloads.begin(); Relocation & move : moves) {
    Evaluation evaluation = trial.weigh(*workload, move.from);
    if (!move.to) {
      if (const Ranking ranking = evaluation.rank({.among = among}); !ranking.best.empty())
        move.to = ranking.best[0].id;
    }
    if (!move.to || !evaluation.admits(*move.to)) return false;
    move.gain -= evaluation.cost(*move.to);
    move.after = trial.land(*move.before, *workload++, *move.to, move.planned);
  }
  trial.keep();
  return true;
}

void repeat_moves(Fleet& fleet, const Chain& chain, std::span<Relocation> moves) {
  Trial trial(fleet, chain);
  const std::vector<Workload> workloads = lift_all(trial, fleet, chain, moves);
  for (auto workload = workloads.begin(); Relocation & move : moves) {
    move.gain -= trial.weigh(*workload++, move.from).cost(*move.to);
    if (move.before->constraints().stopped) move.gain = 0;
    trial.land(move.after);
  }
  trial.keep();
}

}  // namespace berth

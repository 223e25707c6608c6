#include "service/planner/relocation.h"

namespace berth {
namespace {

void lift_all(Fleet& fleet, const Chain& chain, std::span<Relocation> moves) {
  for (Relocation& move : moves) {
    fleet.apply(DropConsumer{move.before->uuid});
    const Workload workload = chain.moving(fleet, *move.before);
    move.gain = Evaluation(fleet, chain, workload, false, move.from).cost(move.from);
  }
}

bool land(Fleet& fleet, const Chain& chain, Relocation& move, const NodeSet* among) {
  const Workload workload = chain.moving(fleet, *move.before);
  Evaluation evaluation(fleet, chain, workload, false, move.from);
  if (!move.to) {
    if (const Ranking ranking = evaluation.rank({.among = among}); !ranking.best.empty()) move.to = ranking.best[0].id;
  }
  if (!move.to || !evaluation.admits(*move.to)) return false;
  move.gain -= evaluation.cost(*move.to);
  Consumer landed = *move.before;
  landed.allocations = fit(fleet, fleet.node(*move.to), workload, chain, move.planned);
  move.after = Cow(std::move(landed));
  fleet.apply(PutConsumer{move.after});
  return true;
}

}  // namespace

bool are_bound(const Consumer& a, const Consumer& b) {
  const auto& group = a.constraints().group;
  return group && group->policy == Policy::kAffinity && group == b.constraints().group;
}

bool move_together(Fleet& fleet, const Chain& chain, std::span<Relocation> moves, const NodeSet* among) {
  lift_all(fleet, chain, moves);
  if (std::ranges::all_of(moves, [&](Relocation& move) { return land(fleet, chain, move, among); })) return true;
  for (const Relocation& move : moves) fleet.apply(PutConsumer{move.before});
  return false;
}

void repeat_moves(Fleet& fleet, const Chain& chain, std::span<Relocation> moves) {
  lift_all(fleet, chain, moves);
  for (Relocation& move : moves) {
    const Workload workload = chain.moving(fleet, *move.before);
    move.gain -= Evaluation(fleet, chain, workload, false, move.from).cost(*move.to);
    if (workload.constraints.stopped) move.gain = 0;
    fleet.apply(PutConsumer{move.after});
  }
}

}  // namespace berth

#include "service/placing/attempt.h"

#include "service/placing/schedule.h"

namespace berth {

Attempt::Attempt(WayChooser& chooser, const Sections& config, const Fleet& snapshot, const Chain& chain,
                 Workload workload, std::size_t explained)
    // A request's work grows with the nodes that it scores, as a job's does with its tasks.
    : passage_(chooser, config, WayChooser::Kind::kSingle,
               {static_cast<double>(std::min(snapshot.node_count(), chain.node_budget))}),
      chain_(&chain),
      workload_(std::move(workload)),
      explained_(explained) {
  if (passage_.way() == Way::kOptimistic) {
    const Stopwatch ranking;
    shortlist_ = draw_shortlist(snapshot, chain, workload_, explained, passage_.rivals());
    passage_.note_search(ranking.seconds());
  }
  queued_ = {};
}

Decision Attempt::decide(Transaction& transaction) {
  passage_.note_queue_time(queued_.seconds());
  const Stopwatch writing;
  std::optional<Decision> decision;
  if (shortlist_) decision = claim_from(*shortlist_, transaction, *chain_, workload_);
  if (shortlist_ && !decision) passage_.note_conflict();
  // Another optimistic try would first have to wait for the next commit, which takes longer than this scan.
  if (!decision) decision = schedule(transaction, *chain_, workload_, explained_);
  passage_.note_writing(writing.seconds());
  return std::move(*decision);
}

}  // namespace berth

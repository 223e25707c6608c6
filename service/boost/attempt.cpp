#include <thread>
#include <utility>

#include "service/boost/way_chooser.h"

namespace berth {

WayChooser::Attempt::Attempt(WayChooser& way_chooser, const Config& config, const Fleet& snapshot, const Chain& chain,
                             Workload workload, std::size_t explained)
    : presence_(way_chooser), chain_(&chain), workload_(std::move(workload)), explained_(explained) {
  const SchedulerConfig& settings = config.scheduler;
  if (settings.concurrency == Concurrency::kBoost) {
    const std::scoped_lock lock(way_chooser.mutex_);
    // A request's work grows with the nodes that it scores, as a job's does with its tasks.
    const auto size = static_cast<double>(std::min(snapshot.node_count(), chain.node_budget));
    presence_.ticket = way_chooser.selector_.arrive(way_chooser.clock_.seconds(), size,
                                                    {settings.boost_period_seconds, settings.boost_exploration});
    way_ = presence_.ticket->way;
  }
  if (way_ == Way::kOptimistic) {
    static const unsigned kCores = std::thread::hardware_concurrency();
    const Stopwatch ranking;
    shortlist_ = draw_shortlist(snapshot, chain, workload_, explained, presence_.rivals);
    timing_.blocking_seconds = ranking.seconds() / parallel_rankings(config.server.threads, kCores);
  }
  queued_ = {};
}

Decision WayChooser::Attempt::decide(Transaction& transaction) {
  timing_.queue_seconds = queued_.seconds();
  presence_.way_chooser->note_queue_time(way_, timing_.queue_seconds);
  std::optional<Decision> decision;
  if (shortlist_) decision = claim_from(*shortlist_, transaction, *chain_, workload_);
  if (shortlist_ && !decision) {
    ++timing_.conflicts;
    presence_.way_chooser->conflicts_.add();
  }
  // Another optimistic try would first have to wait for the next commit, which takes longer than this scan.
  if (!decision) decision = schedule(transaction, *chain_, workload_, explained_);
  timing_.blocking_seconds += queued_.seconds() - timing_.queue_seconds;
  return std::move(*decision);
}

void WayChooser::Attempt::finish() { presence_.leave(&timing_); }

void WayChooser::Attempt::Presence::leave(const Selector::Timing* timing) {
  WayChooser* const owner = std::exchange(way_chooser, nullptr);
  if (owner == nullptr) return;
  --owner->attempts_;
  if (!ticket) return;
  const std::scoped_lock lock(owner->mutex_);
  timing != nullptr ? owner->selector_.finish(*ticket, owner->clock_.seconds(), *timing) : owner->selector_.abandon();
}

}  // namespace berth

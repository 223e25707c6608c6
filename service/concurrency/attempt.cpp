#include <thread>
#include <utility>

#include "service/concurrency/arbiter.h"

namespace berth {

Arbiter::Attempt::Attempt(Arbiter& arbiter, const Config& config, const Fleet& snapshot, const Chain& chain,
                          Workload workload, std::size_t explained)
    : presence_(arbiter), chain_(&chain), workload_(std::move(workload)), explained_(explained) {
  const SchedulerConfig& settings = config.scheduler;
  if (settings.concurrency == Concurrency::kBoost) {
    const std::scoped_lock lock(arbiter.mutex_);
    // A request's work grows with the nodes that it scores, as a job's does with its tasks.
    const auto size = static_cast<double>(std::min(snapshot.node_count(), chain.node_budget));
    presence_.ticket = arbiter.selector_.arrive(arbiter.clock_.seconds(), size,
                                                {settings.boost_period_seconds, settings.boost_exploration});
    way_ = presence_.ticket->way;
  }
  if (way_ == Way::kOptimistic) {
    static const unsigned kCores = std::thread::hardware_concurrency();
    const Stopwatch ranking;
    shortlist_ = draw_shortlist(snapshot, chain, workload_, explained, presence_.rivals);
    course_.blocking_seconds = ranking.seconds() / parallel_rankings(config.server.threads, kCores);
  }
  queued_ = {};
}

Decision Arbiter::Attempt::decide(Transaction& transaction) {
  course_.queue_seconds = queued_.seconds();
  presence_.arbiter->queue_time_[way_].observe(course_.queue_seconds);
  std::optional<Decision> decision;
  if (shortlist_) decision = claim_from(*shortlist_, transaction, *chain_, workload_);
  if (shortlist_ && !decision) {
    ++course_.conflicts;
    presence_.arbiter->conflicts_.add();
  }
  // Another optimistic try would first have to wait for the next commit, which takes longer than this scan.
  if (!decision) decision = schedule(transaction, *chain_, workload_, explained_);
  course_.blocking_seconds += queued_.seconds() - course_.queue_seconds;
  return std::move(*decision);
}

void Arbiter::Attempt::finish() { presence_.leave(&course_); }

void Arbiter::Attempt::Presence::leave(const Selector::Course* course) {
  Arbiter* const owner = std::exchange(arbiter, nullptr);
  if (owner == nullptr) return;
  --owner->attempts_;
  if (!ticket) return;
  const std::scoped_lock lock(owner->mutex_);
  course != nullptr ? owner->selector_.finish(*ticket, owner->clock_.seconds(), *course) : owner->selector_.abandon();
}

}  // namespace berth

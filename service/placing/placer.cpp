#include "service/placing/placer.h"

#include "base/cancellation.h"
#include "service/boost/config.h"
#include "service/capacity/config.h"
#include "service/capacity/preemption.h"
#include "service/placing/attempt.h"
#include "service/placing/batch.h"
#include "service/scheduler/explanations.h"
#include "service/scheduler/rehearsal.h"

namespace berth {

namespace {

void note_providers(const Fleet& fleet, Decision& decision) {
  if (!decision.is_refusal() && decision.victims.empty())
    decision.providers = by_provider(fleet, fleet.consumer(decision.uuid)->allocations);
}

// How full the fleet is in the scarcest of the workload's resources.
double fill_for(const Fleet& fleet, const Workload& workload) {
  double fill = 0;
  for (const auto& [resource, amount] : workload.resources) fill = std::max(fill, fleet.fill(resource));
  return fill;
}

// For a job that is about to be handed to the writer.
Writer::Job timed(WayChooser::Passage& passage, Writer::Job job) {
  return [&passage, job = std::move(job), queued = Stopwatch()](Transaction& transaction) {
    passage.note_queue_time(queued.seconds());
    const Stopwatch writing;
    try {
      job(transaction);
    } catch (const Rehearsal::Overtaken&) {
      passage.note_writing(writing.seconds());
      passage.note_conflict();
      throw;
    }
    passage.note_writing(writing.seconds());
  };
}

}  // namespace

struct Placer::Pending {
  PlacementRequest request;
  Done done;
  std::optional<Attempt> attempt;  // Unless it is sure to be decided on the writer alone.
  Foresight foresight{.may_retry = false};
  Stopwatch queued;
  std::vector<Decision> decisions;
};

Placer::Placer(Writer& writer, Metrics& metrics, Concurrency concurrency)
    : writer_(&writer),
      placements_(metrics.counter("placements_total", "Workloads placed.")),
      refusals_(metrics.counter("refusals_total", "Requests for which no node was found.")),
      way_chooser_(metrics, concurrency) {}

void Placer::place(PlacementRequest request, Done done) {
  const auto pending = std::make_shared<Pending>();
  pending->request = std::move(request);
  pending->done = std::move(done);
  const PlacementRequest& asked = pending->request;
  if (asked.dry_run) {
    const Rehearsal dry_run(writer_->snapshot(), [&](Transaction& transaction) { decide(*pending, transaction); });
    finish(*pending, nullptr);
    return;
  }
  if (asked.is_batch || !asked.preempts_for.empty()) {
    asked.is_batch ? place_batch(*pending) : place_with_victims(*pending);
    finish(*pending, nullptr);
    return;
  }
  const Concurrency concurrency = asked.config->of<SchedulerConfig>().concurrency;
  if (concurrency == Concurrency::kOptimistic || concurrency == Concurrency::kBoost) {
    pending->attempt.emplace(way_chooser_, *asked.config, *writer_->snapshot(), *asked.chain, asked.workloads.front(),
                             asked.explained);
  }
  writer_->submit([this, &pending = *pending](Transaction& transaction) { decide(pending, transaction); },
                  [this, pending](const std::exception_ptr& error) { finish(*pending, error); });
}

void Placer::place_batch(Pending& pending) {
  const PlacementRequest& asked = pending.request;
  WayChooser::Passage passage(
      way_chooser_, *asked.config, WayChooser::Kind::kBatch,
      {static_cast<double>(asked.workloads.size()), fill_for(*writer_->snapshot(), asked.workloads.front())});
  const auto on_writer = [&] {
    writer_->run(timed(passage, [&](Transaction& transaction) { decide(pending, transaction); }));
  };
  if (passage.way() == Way::kPessimistic) {
    on_writer();
  } else {
    try_optimism([&] { place_from_snapshot(pending, passage); }, on_writer);
  }
  passage.finish();
}

void Placer::place_with_victims(Pending& pending) {
  const auto attempt = [&](bool may_retry) {
    pending.foresight =
        foresee_preemption(*writer_->snapshot(), *pending.request.chain, pending.request.workloads.front());
    pending.foresight.may_retry = may_retry;
    pending.queued = {};
    writer_->run([&](Transaction& transaction) { decide(pending, transaction); });
  };
  try_optimism([&] { attempt(true); }, [&] { attempt(false); });
}

void Placer::place_from_snapshot(Pending& pending, WayChooser::Passage& passage) {
  constexpr int kMostMended = 64;
  const PlacementRequest& asked = pending.request;
  const Stopwatch search;
  const Rehearsal rehearsal(writer_->snapshot(), [&](Transaction& transaction) { decide(pending, transaction); });
  passage.note_search(search.seconds());
  int mended = 0;
  const auto mend = [&](Transaction& transaction, const Consumer& consumer) {
    const auto decision = std::ranges::find(pending.decisions, consumer.uuid, &Decision::uuid);
    const Workload& workload = asked.workloads[decision - pending.decisions.begin()];
    if (++mended > kMostMended || !workload.constraints.reservation.empty()) return false;
    *decision = schedule(transaction, *asked.chain, workload);
    note_providers(transaction.fleet(), *decision);
    return !decision->is_refusal();
  };
  const std::vector<Decision> rehearsed = pending.decisions;
  rehearsal.write(*writer_, *asked.chain, timed(passage, [&](Transaction& transaction) {
    // An earlier try may have mended some.
    if (std::exchange(mended, 0) > 0) pending.decisions = rehearsed;
    throw_if_cancelled(asked.cancellation);
    transaction.events().origin = asked.origin;
    rehearsal.replay(transaction, *asked.chain, mend);
    for (const Decision& decision : pending.decisions) tell_feed(transaction.events(), decision);
  }));
}

void Placer::decide(Pending& pending, Transaction& transaction) {
  const PlacementRequest& asked = pending.request;
  const CancellationScope cancellation(asked.cancellation);
  throw_if_cancelled();
  transaction.events().origin = asked.origin;
  if (asked.is_batch) {
    pending.decisions = schedule_batch(transaction, *asked.chain, asked.workloads);
  } else {
    transaction.events().origin.workload = asked.workloads.front().name;
    pending.decisions.push_back(decide_one(pending, transaction));
  }
  for (Decision& decision : pending.decisions) {
    tell_feed(transaction.events(), decision);
    note_providers(transaction.fleet(), decision);
  }
}

Decision Placer::decide_one(Pending& pending, Transaction& transaction) {
  const PlacementRequest& asked = pending.request;
  const Workload& workload = asked.workloads.front();
  if (auto waiting = pending_preemption(transaction.fleet(), *asked.chain, workload)) return std::move(*waiting);
  if (!asked.dry_run && !pending.attempt) way_chooser_.note_queue_time(Way::kPessimistic, pending.queued.seconds());
  Decision decision = pending.attempt ? pending.attempt->decide(transaction)
                                      : schedule(transaction, *asked.chain, workload, asked.explained);
  if (!decision.is_refusal() || asked.preempts_for.empty()) return decision;
  const Timestamp expires_at = transaction.now() + asked.config->of<CapacityConfig>().preemption_timeout_seconds;
  return preempt(transaction, *asked.chain, workload, asked.preempts_for, expires_at, pending.foresight)
      .value_or(std::move(decision));
}

void Placer::finish(Pending& pending, const std::exception_ptr& error) {
  if (error) {
    pending.done(error, {});
    return;
  }
  if (pending.attempt) pending.attempt->finish();
  const Cow decisions(std::move(pending.decisions));
  // Before the answer, whose receiver may ask for the explanation at once.
  record({pending.request.origin.request, unix_time(), pending.request.dry_run, decisions,
          std::move(pending.request.body)});
  pending.done(nullptr, *decisions);
}

void Placer::record(DecisionLog::Entry entry) {
  for (const auto& decision : *entry.decisions) {
    if (!entry.dry_run && !decision.repeated && decision.victims.empty())
      (decision.is_refusal() ? refusals_ : placements_).add();
  }
  decisions_.add(std::move(entry));
}

}  // namespace berth

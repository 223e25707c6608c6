#include "service/scheduler/placer.h"

#include "service/capacity/preemption.h"
#include "service/events/explanations.h"
#include "service/scheduler/batch.h"

namespace berth {

struct Placer::Pending {
  PlacementRequest request;
  Done done;
  std::optional<WayChooser::Attempt> attempt;  // Unless it is sure to be decided on the writer alone.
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
    Fleet copy = *writer_->snapshot();
    std::vector<Change> discarded;
    Transaction transaction(copy, discarded, unix_time());
    decide(*pending, transaction);
    finish(*pending, nullptr);
    return;
  }
  if (!asked.is_batch && asked.config->scheduler.concurrency != Concurrency::kPessimistic) {
    pending->attempt.emplace(way_chooser_, *asked.config, *writer_->snapshot(), *asked.chain, asked.workloads.front(),
                             asked.explained);
  }
  writer_->submit([this, &pending = *pending](Transaction& transaction) { decide(pending, transaction); },
                  [this, pending](const std::exception_ptr& error) { finish(*pending, error); });
}

void Placer::decide(Pending& pending, Transaction& transaction) {
  const PlacementRequest& asked = pending.request;
  const Fleet& fleet = transaction.fleet();
  transaction.events().origin = asked.origin;
  if (asked.is_batch) {
    pending.decisions = schedule_batch(transaction, *asked.chain, asked.workloads);
  } else {
    transaction.events().origin.workload = asked.workloads.front().name;
    pending.decisions.push_back(decide_one(pending, transaction));
  }
  for (Decision& decision : pending.decisions) {
    tell_feed(transaction.events(), decision);
    if (!decision.is_refusal() && decision.victims.empty())
      decision.providers = by_provider(fleet, fleet.consumer(decision.uuid)->allocations);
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
  const Timestamp expires_at = transaction.now() + asked.config->capacity.preemption_timeout_seconds;
  return preempt(transaction, *asked.chain, workload, asked.preempts_for, expires_at).value_or(std::move(decision));
}

void Placer::finish(Pending& pending, const std::exception_ptr& error) {
  if (error) {
    pending.done(error, {});
    return;
  }
  if (pending.attempt) pending.attempt->finish();
  const Cow decisions(std::move(pending.decisions));
  // Before the answer, whose receiver may ask for the explanation at once.
  record({pending.request.origin.request, unix_time(), pending.request.dry_run, decisions});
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

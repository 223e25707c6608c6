#include "service/capacity/upkeep.h"

#include "base/clock.h"
#include "service/capacity/preemption.h"
#include "service/capacity/reservations.h"
#include "service/capacity/usage_history.h"

namespace berth {
namespace {

// It is tried on a snapshot first, so the writer hears only of what changes something.
void run_if_needed(Writer& writer, const std::string& why, const Writer::Job& job) {
  Fleet copy = *writer.snapshot();
  std::vector<Change> changes;
  Transaction rehearsal(copy, changes, unix_time());
  job(rehearsal);
  if (changes.empty()) return;
  writer.run([&](Transaction& transaction) {
    transaction.events().origin.why = why;
    job(transaction);
  });
}

}  // namespace

void pass_room_on(Transaction& transaction, const Config& config) {
  for (const Cow<Consumer>& before : transaction.take_displaced()) {
    note_victim(transaction, config, before->uuid);
    if (!before->constraints().reservation.empty()) return_place(transaction, config, *before);
  }
}

void CapacityUpkeep::run(Writer& writer, const Config& config) {
  if (steady_seconds() < rests_until_) return;
  const Stopwatch watch;
  const Snapshot fleet = writer.snapshot();
  fleet->documents(kPreemptionDocuments).for_each([&](const std::string& name, const auto& /*text*/) {
    run_if_needed(writer, "a pre-emption",
                  [&](Transaction& transaction) { advance_preemption(transaction, config, name); });
  });
  fleet->documents(kReservationDocuments).for_each([&](const std::string& name, const auto& /*text*/) {
    run_if_needed(writer, "a reservation", [&](Transaction& transaction) {
      if (const std::string* text = transaction.fleet().document(kReservationDocuments, name))
        mend_reservation(transaction, config, Reservation::parse(name, *text));
    });
  });
  run_if_needed(writer, "", [&](Transaction& transaction) {
    if (is_usage_due(transaction.fleet(), transaction.now())) note_usage(transaction);
    for (Change& change : trim_feed(transaction.fleet(), config.capacity.feed, transaction.now()))
      transaction.record(std::move(change));
  });
  // Reservations that stay short are tried again and again, which must not take a whole core.
  rests_until_ = steady_seconds() + (10 * watch.seconds());
}

}  // namespace berth

#include "service/capacity/upkeep.h"

#include "base/clock.h"
#include "base/log.h"
#include "models/capacity/preferences.h"
#include "service/capacity/config.h"
#include "service/capacity/preemption.h"
#include "service/capacity/reservations.h"
#include "service/capacity/usage_history.h"
#include "service/scheduler/moves.h"

namespace berth {
namespace {

void run_for(Writer& writer, const std::string& why, std::size_t size, const Writer::Job& job) {
  writer.run_long(size, [&](Transaction& transaction) {
    transaction.events().origin.why = why;
    job(transaction);
  });
}

// It is tried on a snapshot first, so the writer hears only of what changes something.
void run_if_needed(Writer& writer, const std::string& why, const Writer::Job& job) {
  Fleet copy = *writer.snapshot();
  std::vector<Change> changes;
  Transaction rehearsal(copy, changes, unix_time());
  job(rehearsal);
  if (!changes.empty()) run_for(writer, why, 1, job);
}

}  // namespace

void pass_room_on(Transaction& transaction, const Sections& config) {
  for (const Cow<Consumer>& before : transaction.take_displaced()) {
    note_victim(transaction, config, before->uuid);
    if (!before->constraints().reservation.empty()) return_place(transaction, config, *before);
  }
}

class CapacityUpkeep {
 public:
  explicit CapacityUpkeep(const JobContext& context)
      : ticker_(context.ticker("upkeep", std::chrono::milliseconds(250), Runs::kOnTheLeader,
                               [this, context] { run(*context.writer, *context.config()); })) {}

 private:
  void run(Writer& writer, const Sections& config);

  double rests_until_ = 0;
  Ticker ticker_;
};

void CapacityUpkeep::run(Writer& writer, const Sections& config) {
  std::vector<std::string> expired;
  run_if_needed(writer, "its move timed out", [&](Transaction& transaction) { expired = expire_moves(transaction); });
  for (const auto& name : expired)
    log(LogLevel::kWarning, "the move of {} was not confirmed in time, and is undone", quote(name));
  if (steady_seconds() < rests_until_) return;
  const Stopwatch watch;
  const Snapshot fleet = writer.snapshot();
  for (const auto& waiting : kPreemptions.rows(*fleet)) {
    run_if_needed(writer, "a pre-emption",
                  [&](Transaction& transaction) { advance_preemption(transaction, config, waiting.first); });
  }
  for (const auto& reserved : kReservations.rows(*fleet)) {
    const Writer::Job mend = plan_mending(*writer.snapshot(), config, *reserved.second);
    if (mend) run_for(writer, "a reservation", reserved.second->count, mend);
  }
  run_if_needed(writer, "", [&](Transaction& transaction) {
    if (is_usage_due(transaction.fleet(), transaction.now())) note_usage(transaction);
    drop_documents(transaction, kSparedRoom, "", time_key(transaction.settled_now()));
    for (Change& change : trim_feed(transaction.fleet(), config.of<CapacityConfig>().feed, transaction.now()))
      transaction.record(std::move(change));
  });
  // Reservations that stay short are tried again and again, which must not take a whole core.
  rests_until_ = steady_seconds() + (10 * watch.seconds());
}

const JobRegistration<CapacityUpkeep> kCapacityUpkeepRegistration;

}  // namespace berth

// A long job is worked out on a snapshot, and only its changes are checked again and made on the writer.
#pragma once

#include "service/ledger/writer.h"
#include "service/scheduler/chain.h"

namespace berth {

class Rehearsal {
 public:
  // Finds another node for a new workload whose own no longer admits it; false if it cannot.
  using Mend = std::function<bool(Transaction& transaction, const Consumer& consumer)>;

  // Runs the job on a copy of the fleet. It may change consumers and documents alone.
  Rehearsal(Snapshot base, const Writer::Job& job);

  [[nodiscard]] const Fleet& outcome() const { return outcome_; }

  // Makes the job's changes, with `chain` as the judge of whatever has changed since. Throws Overtaken if one no longer
  // holds.
  void replay(Transaction& transaction, const Chain& chain, const Mend& mend = {}) const;

  // As Writer::run_long, for a job that replays it.
  void write(Writer& writer, const Chain& chain, const Writer::Job& job) const;

  struct Overtaken : std::exception {};

 private:
  Snapshot base_;
  Fleet outcome_;
  std::vector<Change> changes_;
};

// Calls `optimistic` until it is not overtaken; or after a few times `pessimistic`, which cannot be.
void try_optimism(const std::function<void()>& optimistic, const std::function<void()>& pessimistic);

}  // namespace berth

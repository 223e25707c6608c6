// One single placement that may go the optimistic way. Its three steps follow each other, on any threads.
#pragma once

#include "service/boost/shortlist.h"
#include "service/boost/way_chooser.h"

namespace berth {

class Attempt {
 public:
  // Chooses the way and, if that is optimistic, ranks the snapshot here and now. `chain` must outlive it.
  Attempt(WayChooser& chooser, const Sections& config, const Fleet& snapshot, const Chain& chain, Workload workload,
          std::size_t explained);

  // On the writer. After a conflict it scans the tip, so it refuses only what `schedule` would.
  Decision decide(Transaction& transaction);
  // Once the decision is durable.
  void finish() { passage_.finish(); }

 private:
  WayChooser::Passage passage_;
  const Chain* chain_;
  Workload workload_;
  std::size_t explained_;
  std::optional<Shortlist> shortlist_;
  Stopwatch queued_;
};

}  // namespace berth

// The optimistic way: rank on a snapshot, on any thread, and check the best few again on the writer's tip.
#pragma once

#include "service/scheduler/scheduler.h"

namespace berth {

struct Shortlist {
  Ranking ranking;
  std::size_t wanted = 0;    // How many nodes the decision describes.
  bool is_complete = false;  // No other node passed.
  std::uint64_t nodes_removed = 0;
};

// `rivals` is how many placements may land before this one; the list is longer by as many, up to a limit.
// Nothing if only a scan on the writer can tell: for a refusal, a best effort, or costs that are relative.
std::optional<Shortlist> draw_shortlist(const Fleet& snapshot, const Chain& chain, const Workload& workload,
                                        std::size_t explained, std::size_t rivals);

// Like `schedule`, among the listed nodes. On a conflict it gives nothing, and changes nothing: the listed nodes no
// longer pass, or have become dearer than those left off the list.
std::optional<Decision> claim_from(const Shortlist& shortlist, Transaction& transaction, const Chain& chain,
                                   const Workload& workload);

}  // namespace berth

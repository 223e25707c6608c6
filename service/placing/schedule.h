// Chooses a node for a workload and claims it. The service and the simulator both decide through this.
#pragma once

#include "service/scheduler/scheduler.h"

namespace berth {

// A refusal is a Decision with no options. A name that is taken by a different workload throws Error.
// `explained` is how many nodes the decision should describe, beyond the chain's alternates.
Decision schedule(Transaction& transaction, const Chain& chain, const Workload& workload, std::size_t explained = 0);

}  // namespace berth

// Places several workloads jointly, all or none.
#pragma once

#include <span>

#include "service/scheduler/scheduler.h"

namespace berth {

inline constexpr std::size_t kMaxBatch = 10'000;

// A decision for each workload, in order; or else a single refusal, of the first that found no node in that order.
std::vector<Decision> schedule_batch(Transaction& transaction, const Chain& chain, std::span<const Workload> workloads);

}  // namespace berth

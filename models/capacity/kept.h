// What a move must not take from a workload: its CPU's features, its storage and its shape.
#pragma once

#include "core/plugin.h"

namespace berth {

// Whether the allocation stays where it is when its consumer changes node.
bool is_pooled(const Fleet& fleet, const Consumer& consumer, const Allocation& allocation);
std::int64_t local_disk_mb(const Fleet& fleet, const Consumer& consumer);
// Whether it migrates while it runs. A stopped workload, or one whose node is down, starts afresh instead.
bool migrates_live(const Fleet& fleet, const Consumer& consumer);
// What a move of it copies: its memory, if it migrates live, and its local disk.
std::int64_t copied_mb(const Fleet& fleet, const Consumer& consumer);

// The request that would place it on another node with all that it has. The consumer need not be in the fleet.
Workload moving_workload(const Fleet& fleet, const Consumer& consumer, bool keeps_cpu_traits);

// Turns down the nodes that lack a kept trait or pool, or are barred. Whether the parts fit is the solver's question.
Filtering keep_what_it_has(const Fleet& fleet, const Workload& workload);

}  // namespace berth

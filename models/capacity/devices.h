// Free devices, such as GPUs, that other workloads make unusable by taking the CPUs and memory beside them.
#pragma once

#include "core/fleet.h"

namespace berth {

// The device classes that the workload does not ask for, each with the number of nodes that have it.
std::map<Symbol, std::size_t> devices_not_asked_for(const Fleet& fleet, const Workload& workload);

// The share of a node's devices that is free but unusable, once the node holds `copies` more of the workload; -1 takes
// it off. Devices are taken to need the node's CPUs and memory in proportion, so with half its GPUs free, a node
// strands some once less than half of either is left.
float stranded_share(const NodePage& page, std::size_t row, const Symbol& device, const Workload& workload,
                     float copies);

}  // namespace berth

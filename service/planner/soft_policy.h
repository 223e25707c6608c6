// Where a workload can move without leaving its group's soft policy less honoured.
#pragma once

#include "core/fleet.h"

namespace berth {

bool has_soft_policy(const Consumer& consumer);
bool harms_soft_policy(const Fleet& fleet, const Consumer& consumer, NodeId to);
// Those of `nodes` to which a move would not harm it. It must have one.
NodeSet keeping_soft_policy(const Fleet& fleet, const Consumer& consumer, const NodeSet& nodes);

}  // namespace berth

// Reading a workload from JSON.
#pragma once

#include "core/workload.h"
#include "service/input/field.h"

namespace berth {

std::vector<Amount> read_amounts(const Field& resources);

// A request for a placement.
Workload read_workload(const Field& body);
// The same fields and "node", merged into `workload`; null clears one. What a GET adds is accepted and ignored.
void merge_running_workload(const Field& body, Workload& workload);

}  // namespace berth

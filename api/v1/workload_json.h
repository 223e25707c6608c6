// Workloads to and from JSON.
#pragma once

#include "base/json_writer.h"
#include "core/fleet.h"
#include "service/input/field.h"
#include "service/scheduler/decision.h"

namespace berth::v1 {

std::vector<Amount> read_amounts(const Field& resources);

// A request for a placement.
Workload read_workload(const Field& body);
// The same fields and "node", merged into `workload`; null clears one. What a GET adds is accepted and ignored.
void merge_running_workload(const Field& body, Workload& workload);

void write_amounts(JsonWriter& out, const std::vector<Amount>& amounts);
// The field "allocations", unless there are none.
void write_allocations(JsonWriter& out, const AmountsByProvider& providers);
void write_slowdown(JsonWriter& out, const Slowdown& slowdown);
void write_levels(JsonWriter& out, const Levels& levels);
// The members of a running workload's object.
void write_workload(JsonWriter& out, const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes);

}  // namespace berth::v1

// Workloads as JSON.
#pragma once

#include "base/json_writer.h"
#include "core/fleet.h"
#include "service/input/demands.h"
#include "service/input/workload.h"
#include "service/scheduler/decision.h"

namespace berth::v1 {

void write_slowdown(JsonWriter& out, const Slowdown& slowdown);
void write_levels(JsonWriter& out, const Levels& levels);
// The members of a running workload's object.
void write_workload(JsonWriter& out, const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes);

}  // namespace berth::v1

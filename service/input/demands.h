// The fields of a workload that say which providers of a tree may serve it.
#pragma once

#include <map>

#include "base/json_writer.h"
#include "core/workload.h"
#include "service/input/field.h"

namespace berth {

// Merges resources, groups, group_policy, same_subtree and member_of. The workload's resources become their sum.
void merge_demands(const Field& body, Workload& workload);

void write_amounts(JsonWriter& out, const std::vector<Amount>& amounts);
// The field "allocations", by the providers' names, unless there are none.
void write_allocations(JsonWriter& out, const std::map<std::string, std::vector<Amount>>& providers);
// An object that `merge_demands` reads back.
void write_demands(JsonWriter& out, const Workload& workload);

}  // namespace berth

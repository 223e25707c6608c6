// The fields of a workload that say which providers of a tree may serve it.
#pragma once

#include "core/json_forms.h"
#include "service/input/field.h"

namespace berth {

// Merges resources, groups, group_policy, same_subtree and member_of. The workload's resources become their sum.
void merge_demands(const Field& body, Workload& workload);

// An object that `merge_demands` reads back.
void write_demands(JsonWriter& out, const Workload& workload);

}  // namespace berth

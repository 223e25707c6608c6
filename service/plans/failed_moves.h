// Planned moves that failed. Later plans try another node, and then leave the workload alone for a while.
#pragma once

#include "service/planner/plan.h"

namespace berth {

void remember_failure(Transaction& transaction, const Uuid& workload, const std::string& target);

// For each workload whose moves have failed lately, and that has not moved since.
std::map<Uuid, Restraint> restraints_after_failures(const Fleet& fleet, Timestamp now);

}  // namespace berth

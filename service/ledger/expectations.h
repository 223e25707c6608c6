// What is known of workloads that another scheduler is about to claim for.
//
// Placement's API carries no class, so it is told beforehand and attached when the claim for that UUID arrives.
#pragma once

#include "service/ledger/transaction.h"

namespace berth {

// Keeps the class and limits for a day, or gives them to the workload if it runs already. Its name must be a UUID.
void expect_workload(Transaction& transaction, const Workload& workload);

// For a write through Placement's API: gives new consumers what was expected of them. A migration empties the
// instance for a moment and hands its allocations to another consumer, so both keep the class.
void carry_classes(Transaction& transaction, std::vector<Consumer>& consumers);

}  // namespace berth

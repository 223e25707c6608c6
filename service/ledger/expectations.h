// What is known of workloads that another scheduler is about to claim for.
//
// Placement's API carries no class, so it is told beforehand and attached when the claim for that UUID arrives.
#pragma once

#include "service/ledger/transaction.h"

namespace berth {

// Keeps the class and limits for a day, or gives them to the workload if it runs already. Its name must be a UUID.
void expect_workload(Transaction& transaction, const Workload& workload);

// For a consumer that is about to lose its claim, and may be given another.
void expect_return(Transaction& transaction, const Consumer& consumer);

// Gives a new consumer what was expected of it. `was_resized` says that it comes back in another size.
void meet_expectation(Transaction& transaction, Consumer& consumer, bool was_resized);
void forget_expectation(Transaction& transaction, const Uuid& uuid);

}  // namespace berth

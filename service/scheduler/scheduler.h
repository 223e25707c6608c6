// The steps of a placement: checking the request, describing the decision, and claiming.
#pragma once

#include "service/ledger/transaction.h"
#include "service/scheduler/decision.h"

namespace berth {

// The nodes that are neither closed nor down.
NodeSet open_nodes(const Fleet& fleet);

// Whether the open nodes have enough of each class free in all, and one of them is large enough.
bool is_free_in_pieces(const Fleet& fleet, const Workload& workload);

// The decision that stands, if a workload of this name has been placed.
std::optional<Decision> earlier_decision(const Fleet& fleet, const Chain& chain, const Workload& workload);
Decision describe(const Fleet& fleet, const Chain& chain, const Workload& workload, Ranking ranking);
Decision refusal(const Fleet& fleet, const Chain& chain, const Workload& workload, const NodeSet* among = nullptr);
// Claims on the node, and completes the decision.
void claim(Transaction& transaction, const Workload& workload, NodeId node, Decision& decision);

// A consumer that holds nothing yet. A workload whose name is a UUID gets that UUID.
Consumer new_consumer(const Workload& workload);
// Throws Error if the group's members have another policy or scope.
void check_group(const Fleet& fleet, const Workload& workload);

}  // namespace berth

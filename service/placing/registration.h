// Recording nodes, and workloads that already run.
#pragma once

#include "service/ledger/lookup.h"
#include "service/ledger/transaction.h"

namespace berth {

// Puts its inventories, labels and traits in the order in which the ledger keeps them.
void sort_parts(Provider& node);

// Creates or replaces the node of that name, and returns whether it is new. A nil UUID means any. A node keeps its
// UUID and its children, and its aggregates unless `aggregates` is given.
bool register_node(Transaction& transaction, Provider node, const std::optional<std::vector<Uuid>>& aggregates = {});

void set_node_open(Transaction& transaction, std::string_view name, bool is_open);

// With its child providers.
void remove_node(Transaction& transaction, std::string_view name);

// Records that the workload runs on the node, and returns its UUID. No filter is asked, but the claim must fit.
Uuid register_workload(Transaction& transaction, const Workload& workload, std::string_view node);

// Its own UUID takes its name away. Another UUID is refused, since it would hide that consumer.
void rename_workload(Transaction& transaction, Consumer consumer, const std::string& name);

// For one that ran before berth heard of it. A later time than it has already changes nothing, and nor does 0.
void backdate_workload(Transaction& transaction, const Uuid& uuid, Timestamp created_at);

// Whether a consumer that becomes this workload, on this node, goes on holding just what it does.
bool keeps_its_claim(const Fleet& fleet, const Consumer& consumer, const Workload& workload, NodeId node);

// The part of `register_workload` that a caller with many of them shares. The group must have been checked. `uuid` is
// for a new workload, and `choose` gives its claim on the node, or nothing if it does not fit.
Uuid record_running(Transaction& transaction, const Workload& workload, std::string_view node,
                    const std::optional<Uuid>& uuid, const std::function<std::vector<Allocation>(const Node&)>& choose,
                    RoomCheck room);

}  // namespace berth

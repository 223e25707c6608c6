// How a cluster stands in the ledger. What was not made here is never changed or removed here.
//
// A function that throws Error has left the ledger whole, so its transaction may go on.
#pragma once

#include "service/kubernetes/objects.h"
#include "service/ledger/transaction.h"

namespace berth::kubernetes {

bool is_synced(const Node& node);
bool is_synced(const Consumer& consumer);

void record_node(Transaction& transaction, const ClusterNode& node);
// While it holds workloads, it is disabled instead, and this throws.
void forget_node(Transaction& transaction, const std::string& name);
void record_pod(Transaction& transaction, const Pod& pod);
void forget_pod(Transaction& transaction, const Uuid& uid);

// The pod that a controller is expected to make in place of an evicted one. It is kept in the ledger, so that it
// outlives a restart. A controller has one at most.
struct Replacement {
  Uuid evicted;
  std::string from;
  std::string to;
  Timestamp until = 0;
};

void expect_replacement(Transaction& transaction, const std::string& controller, const Replacement& replacement);
void forget_replacement(Transaction& transaction, const std::string& controller);
std::optional<Replacement> expected_replacement(const Fleet& fleet, const std::string& controller, Timestamp now);

}  // namespace berth::kubernetes

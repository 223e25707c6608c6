// A move holds both of its ends from its start until it is confirmed, undone or expires.
#pragma once

#include "service/ledger/transaction.h"
#include "service/scheduler/decision.h"

namespace berth {

struct MoveRequest {
  std::string node;               // Empty: the chain chooses. A resize stays where it is if it can.
  std::vector<Amount> resources;  // All that it will hold; empty for no change.
  Timestamp expires_at = 0;
  std::vector<Uuid> companions;  // Members of its affinity group that will follow, and so do not hold it back.
  AmountsByProvider planned;     // What a plan chose for it on that node.
};

// The chain's filters apply to any target but the workload's own node. Without a target, the decision is a refusal.
// Asking again for the move that is under way changes nothing.
Decision begin_move(Transaction& transaction, const Chain& chain, std::string_view workload,
                    const MoveRequest& request);

// These throw Error (not found) if the workload is not on the move.
void confirm_move(Transaction& transaction, std::string_view workload);
void undo_move(Transaction& transaction, std::string_view workload);

// Undoes the moves whose time is up, and returns their workloads' names.
std::vector<std::string> expire_moves(Transaction& transaction);

// The larger of the two ends' amounts, for each provider and class.
std::vector<Allocation> held_during(const Move& move);

}  // namespace berth

// The last day's planned moves, which keep the rebalancer from swinging workloads back and from moving too many.
#pragma once

#include "service/ledger/transaction.h"

namespace berth {

struct RecentMove {
  Uuid workload;
  std::string from;
  Timestamp time = 0;
  bool by_rebalancer = false;
};

// It forgets those that are more than a day old.
void remember_move(Transaction& transaction, const RecentMove& move);
// Those of the day before `now`.
std::vector<RecentMove> recent_moves(const Fleet& fleet, Timestamp now);

}  // namespace berth

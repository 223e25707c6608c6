// The last day's planned moves, which keep the rebalancer from swinging workloads back and from moving too many.
#pragma once

#include <set>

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
// The workloads that the rebalancer's plans began to move in the hour before `now`, once for each move.
std::multiset<Uuid> moved_this_hour(const Fleet& fleet, Timestamp now);
// Those of the day before `now`.
std::vector<RecentMove> recent_moves(const Fleet& fleet, Timestamp now);

}  // namespace berth

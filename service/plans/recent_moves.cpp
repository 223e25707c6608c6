#include "service/plans/recent_moves.h"

#include "service/ledger/table.h"

namespace berth {

void json_fields(const auto& field, ConstOrNot<RecentMove> auto& move) {
  field("uuid", move.workload);
  field("from", move.from);
  field("time", move.time);
  field("by_rebalancer", move.by_rebalancer);
}

namespace {

const std::string kRecentMoveDocuments = "recent_move";
const Table<RecentMove> kRecentMoves(kRecentMoveDocuments);
constexpr Timestamp kRememberedSeconds = 86'400;

}  // namespace

void remember_move(Transaction& transaction, const RecentMove& move) {
  drop_documents(transaction, kRecentMoveDocuments, "", time_key(transaction.settled_now() - kRememberedSeconds));
  kRecentMoves.put(transaction, fmt::format("{} {} {}", time_key(move.time), move.workload.text(), move.from), move);
}

std::vector<RecentMove> recent_moves(const Fleet& fleet, Timestamp now) {
  std::vector<RecentMove> moves;
  for (const auto& [key, move] : kRecentMoves.rows(fleet, time_key(now - kRememberedSeconds))) moves.push_back(*move);
  return moves;
}

std::multiset<Uuid> moved_this_hour(const Fleet& fleet, Timestamp now) {
  std::multiset<Uuid> moved;
  for (const RecentMove& move : recent_moves(fleet, now)) {
    if (move.by_rebalancer && now < move.time + 3600) moved.insert(move.workload);
  }
  return moved;
}

}  // namespace berth

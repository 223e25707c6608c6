#include "service/plans/recent_moves.h"

#include "base/json_writer.h"

namespace berth {
namespace {

const std::string kRecentMoveDocuments = "recent_move";
constexpr Timestamp kRememberedSeconds = 86'400;

std::string time_key(Timestamp time) { return fmt::format("{:012}", std::max<Timestamp>(time, 0)); }

}  // namespace

void remember_move(Transaction& transaction, const RecentMove& move) {
  const Fleet::Documents known = transaction.fleet().documents(kRecentMoveDocuments);
  const std::string oldest = time_key(transaction.settled_now() - kRememberedSeconds);
  known.scan_from(std::string(), [&](const std::string& key, const auto& /*text*/) {
    if (key < oldest) transaction.record(DropDocument{kRecentMoveDocuments, key});
    return key < oldest;
  });
  const std::string key = fmt::format("{} {} {}", time_key(move.time), move.workload.text(), move.from);
  transaction.record(PutDocument{kRecentMoveDocuments, key, Cow(json_object([&](JsonWriter& out) {
                                   out.field("uuid", move.workload).field("from", move.from);
                                   out.field("time", move.time).field("by_rebalancer", move.by_rebalancer);
                                 }))});
}

std::vector<RecentMove> recent_moves(const Fleet& fleet, Timestamp now) {
  std::vector<RecentMove> moves;
  fleet.documents(kRecentMoveDocuments)
      .scan_from(time_key(now - kRememberedSeconds), [&](const auto& /*key*/, const auto& text) {
        const Json json = Json::parse(*text);
        moves.push_back({Uuid::parse(json["uuid"].text()).value_or(Uuid()), json["from"].text(), json["time"].integer(),
                         json["by_rebalancer"].is_true()});
        return true;
      });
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

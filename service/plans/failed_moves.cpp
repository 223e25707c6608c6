#include "service/plans/failed_moves.h"

#include "base/dates.h"
#include "base/text.h"
#include "service/ledger/table.h"

namespace berth {
namespace {

constexpr Timestamp kFirstBackOff = 6 * 3600;  // It doubles with each further failure.
constexpr Timestamp kLongestBackOff = 7 * 86'400;
constexpr Timestamp kFailuresRememberedFor = 4 * kLongestBackOff;
// After failures towards this many nodes, or so often, the fault is taken to be the workload's.
constexpr std::size_t kFailuresThatGround = 3;
// Every plan that has the move tells of the one failure.
constexpr Timestamp kSameFailureWithin = 5;

struct Failure {
  std::string target;
  Timestamp time = 0;
};
using Failures = std::vector<Failure>;

void json_fields(const auto& field, ConstOrNot<Failure> auto& failure) {
  field("target", failure.target);
  field("time", failure.time);
}

const Table<Failures> kFailedMoves("failed_moves");  // By the workload's UUID.

// A move that has succeeded since clears them.
Failures failures_of(const Fleet& fleet, const std::string& uuid, Timestamp now) {
  const auto stored = kFailedMoves.get(fleet, uuid);
  const Consumer* workload = fleet.find_consumer(uuid);
  Failures failures = stored ? *stored : Failures();
  std::erase_if(failures, [&](const Failure& each) {
    return each.time <= now - kFailuresRememberedFor || (workload != nullptr && workload->moved_at > each.time);
  });
  return failures;
}

Timestamp back_off(std::size_t repeats) {
  return std::min(kFirstBackOff << std::min<std::size_t>(repeats, 16), kLongestBackOff);
}

Restraint restraint_after(const Fleet& fleet, const Failures& failures, Timestamp now) {
  Restraint restraint;
  std::map<std::string, std::pair<std::size_t, Timestamp>> by_target;
  for (const auto& [target, time] : failures) by_target[target] = {by_target[target].first + 1, time};
  for (const auto& [target, record] : by_target) {
    const Node* node = fleet.find_node(target);
    const Timestamp left = record.second + back_off(record.first - 1) - now;
    if (node == nullptr || left <= 0) continue;
    restraint.barred.emplace_back(
        node->root().uuid,
        fmt::format("is where a move of it failed {} ago, and is left alone for {} more unless the request has retry",
                    span_in_words(now - record.second), span_in_words(left)));
  }
  if (failures.size() < kFailuresThatGround) return restraint;
  if (const Timestamp left = failures.back().time + back_off(failures.size() - kFailuresThatGround) - now; left > 0) {
    restraint.why_it_stays =
        fmt::format("its last {} moves failed, so it is left alone for {} more unless the request has retry",
                    failures.size(), span_in_words(left));
  }
  return restraint;
}

}  // namespace

void remember_failure(Transaction& transaction, const Uuid& workload, const std::string& target) {
  const Fleet& fleet = transaction.fleet();
  for (const auto& [uuid, stored] : kFailedMoves.rows(fleet)) {
    if (failures_of(fleet, uuid, transaction.settled_now()).empty()) kFailedMoves.drop(transaction, uuid);
  }
  const Timestamp now = transaction.now();
  Failures failures = failures_of(fleet, workload.text(), now);
  if (!failures.empty() && failures.back().target == target && now - failures.back().time < kSameFailureWithin) return;
  failures.push_back({target, now});
  kFailedMoves.put(transaction, workload.text(), failures);
}

std::map<Uuid, Restraint> restraints_after_failures(const Fleet& fleet, Timestamp now) {
  std::map<Uuid, Restraint> restraints;
  for (const auto& [uuid, stored] : kFailedMoves.rows(fleet)) {
    const Consumer* workload = fleet.find_consumer(uuid);
    Restraint restraint = restraint_after(fleet, failures_of(fleet, uuid, now), now);
    if (workload != nullptr && (!restraint.barred.empty() || !restraint.why_it_stays.empty()))
      restraints[workload->uuid] = std::move(restraint);
  }
  return restraints;
}

}  // namespace berth

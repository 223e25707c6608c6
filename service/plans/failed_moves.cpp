#include "service/plans/failed_moves.h"

#include "base/dates.h"
#include "base/text.h"

namespace berth {
namespace {

// By the workload's UUID: a list of [target, time].
const std::string kFailedMoves = "failed_moves";
constexpr Timestamp kFirstBackOff = 6 * 3600;  // It doubles with each further failure.
constexpr Timestamp kLongestBackOff = 7 * 86'400;
constexpr Timestamp kFailuresRememberedFor = 4 * kLongestBackOff;
// After failures towards this many nodes, or so often, the fault is taken to be the workload's.
constexpr std::size_t kFailuresThatGround = 3;
// Every plan that has the move tells of the one failure.
constexpr Timestamp kSameFailureWithin = 5;

using Failures = std::vector<std::pair<std::string, Timestamp>>;

// A move that has succeeded since clears them.
Failures failures_in(const std::string* text, const Consumer* workload, Timestamp now) {
  Failures failures;
  const Json list = text != nullptr ? Json::parse(*text) : Json();
  for (const Json& each : list.items()) {
    const Timestamp time = each.items().at(1).integer();
    if (time > now - kFailuresRememberedFor && (workload == nullptr || workload->moved_at <= time))
      failures.emplace_back(each.items().at(0).text(), time);
  }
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
  if (const Timestamp left = failures.back().second + back_off(failures.size() - kFailuresThatGround) - now; left > 0) {
    restraint.why_it_stays =
        fmt::format("its last {} moves failed, so it is left alone for {} more unless the request has retry",
                    failures.size(), span_in_words(left));
  }
  return restraint;
}

}  // namespace

void remember_failure(Transaction& transaction, const Uuid& workload, const std::string& target) {
  const Fleet::Documents known = transaction.fleet().documents(kFailedMoves);
  const Timestamp now = transaction.now();
  known.for_each([&](const std::string& key, const Cow<std::string>& text) {
    if (failures_in(text.get(), nullptr, transaction.settled_now()).empty())
      transaction.record(DropDocument{kFailedMoves, key});
  });
  const Fleet& fleet = transaction.fleet();
  Failures failures = failures_in(fleet.document(kFailedMoves, workload.text()), fleet.consumer(workload), now);
  if (!failures.empty() && failures.back().first == target && now - failures.back().second < kSameFailureWithin) return;
  failures.emplace_back(target, now);
  JsonWriter out;
  out.array([&] {
    for (const auto& failure : failures) out.array([&] { out.value(failure.first).value(failure.second); });
  });
  transaction.record(PutDocument{kFailedMoves, workload.text(), Cow(std::move(out).take())});
}

std::map<Uuid, Restraint> restraints_after_failures(const Fleet& fleet, Timestamp now) {
  std::map<Uuid, Restraint> restraints;
  fleet.documents(kFailedMoves).for_each([&](const std::string& key, const Cow<std::string>& text) {
    const Consumer* workload = fleet.find_consumer(key);
    if (workload == nullptr) return;
    Restraint restraint = restraint_after(fleet, failures_in(text.get(), workload, now), now);
    if (!restraint.barred.empty() || !restraint.why_it_stays.empty()) restraints[workload->uuid] = std::move(restraint);
  });
  return restraints;
}

}  // namespace berth

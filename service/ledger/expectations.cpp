#include "service/ledger/expectations.h"

#include "base/error.h"
#include "base/json_writer.h"

namespace berth {
namespace {

const std::string kExpected = "expected";
constexpr Timestamp kExpectedFor = 86'400;
constexpr std::size_t kMostExpected = 10'000;

// Each new entry looks at a few that follow it, so stale ones cannot pile up. At the limit the oldest of these goes
// too: most that stay for long were ranked and never claimed, while a claim follows its ranking within seconds.
void make_room_to_expect(Transaction& transaction, const std::string& from) {
  constexpr std::size_t kLooks = 8;
  const Fleet::Documents expected = transaction.fleet().documents(kExpected);
  const std::size_t looks = std::min(kLooks, expected.size());
  std::vector<std::pair<Timestamp, std::string>> seen;
  const auto look = [&](const std::string& key, const Cow<std::string>& text) {
    seen.emplace_back(Json::parse(*text)["until"].integer(), key);
    return seen.size() < looks;
  };
  expected.scan_from(from, look);
  if (seen.size() < looks) expected.scan_from(std::string(), look);
  std::ranges::sort(seen);
  for (auto& [until, key] : seen) {
    if (until >= transaction.now() && transaction.fleet().documents(kExpected).size() < kMostExpected) break;
    transaction.record(DropDocument{kExpected, std::move(key)});
  }
}

void keep_expectation(Transaction& transaction, const Uuid& uuid, const Symbol& workload_class, const Limits& limits,
                      Timestamp moved_at = 0) {
  if (workload_class.empty() && limits == Limits() && moved_at == 0) return;
  make_room_to_expect(transaction, uuid.text());
  transaction.record(PutDocument{kExpected, uuid.text(), Cow(json_object([&](JsonWriter& out) {
                                   out.field("class", workload_class).field("max_slowdown", limits.max_slowdown);
                                   out.field("min_qoe", limits.min_qoe)
                                       .field("until", transaction.now() + kExpectedFor)
                                       .field("moved_at", moved_at);
                                 }))});
}

void describe_consumer(Consumer& consumer, const Symbol& workload_class, const Limits& limits) {
  Constraints constraints = consumer.constraints();
  if (limits != Limits()) constraints.limits = limits;
  consumer.set_constraints(constraints);
  if (!workload_class.empty()) consumer.workload_class = workload_class;
}

}  // namespace

void expect_workload(Transaction& transaction, const Workload& workload) {
  const auto uuid = Uuid::parse(workload.name);
  if (!uuid) invalid("workload.name: to be remembered, it must be the consumer's UUID.");
  const Consumer* running = transaction.fleet().consumer(*uuid);
  if (running == nullptr) {
    const std::string* earlier = transaction.fleet().document(kExpected, uuid->text());
    keep_expectation(transaction, *uuid, workload.workload_class, workload.constraints.limits,
                     earlier != nullptr ? Json::parse(*earlier)["moved_at"].integer() : 0);
    return;
  }
  Consumer described = *running;
  describe_consumer(described, workload.workload_class, workload.constraints.limits);
  if (described.workload() != running->workload()) transaction.amend_consumer(std::move(described));
}

void carry_classes(Transaction& transaction, std::vector<Consumer>& consumers) {
  const Fleet& fleet = transaction.fleet();
  for (auto& consumer : consumers) {
    const bool is_new = fleet.consumer(consumer.uuid) == nullptr;
    if (is_new && !consumer.allocations.empty() && !fleet.documents(kExpected).empty()) {
      const std::string* text = fleet.document(kExpected, consumer.uuid.text());
      if (text == nullptr) continue;
      const Json expected = Json::parse(*text);
      describe_consumer(
          consumer, Symbol(expected["class"].text()),
          {static_cast<float>(expected["max_slowdown"].number()), static_cast<float>(expected["min_qoe"].number())});
      consumer.moved_at = expected["moved_at"].integer();
      transaction.record(DropDocument{kExpected, consumer.uuid.text()});
    }
    if (is_new || !consumer.allocations.empty()) continue;
    const auto heir = std::ranges::find_if(consumers, [&](const Consumer& other) {
      return std::ranges::is_permutation(other.allocations, fleet.consumer(consumer.uuid)->allocations);
    });
    if (heir == consumers.end()) continue;
    if (heir->workload_class.empty()) describe_consumer(*heir, consumer.workload_class, consumer.constraints().limits);
    // The holder of a migration's source is nothing that a plan could move.
    if (fleet.consumer(heir->uuid) != nullptr) continue;
    Constraints pinned = heir->constraints();
    pinned.pinned = true;
    heir->set_constraints(pinned);
    keep_expectation(transaction, consumer.uuid, consumer.workload_class, consumer.constraints().limits,
                     transaction.now());
  }
}

}  // namespace berth

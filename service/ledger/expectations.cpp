#include "service/ledger/expectations.h"

#include "base/error.h"
#include "service/ledger/migrations.h"
#include "service/ledger/table.h"

namespace berth {
namespace {

struct Expectation {
  Advertised said;
  Timestamp until = 0;
};

void json_fields(const auto& field, ConstOrNot<Expectation> auto& each) {
  field("class", each.said.workload_class);
  field("max_slowdown", each.said.limits.max_slowdown);
  field("min_qoe", each.said.limits.min_qoe);
  field("until", each.until);
}

const Table<Expectation> kExpected("expected");
constexpr Timestamp kExpectedFor = 86'400;
constexpr std::size_t kMostExpected = 10'000;

// Each new entry looks at a few that follow it, so stale ones cannot pile up. At the limit the oldest of these goes
// too: most that stay for long were ranked and never claimed, while a claim follows its ranking within seconds.
void make_room_to_expect(Transaction& transaction, const std::string& from) {
  constexpr std::size_t kLooks = 8;
  const Fleet::Documents& expected = kExpected.texts(transaction.fleet());
  const std::size_t looks = std::min(kLooks, expected.size());
  std::vector<std::pair<Timestamp, std::string>> seen;
  const auto look = [&](const std::string& key, const Cow<std::string>& /*text*/) {
    seen.emplace_back(kExpected.get(transaction.fleet(), key)->until, key);
    return seen.size() < looks;
  };
  expected.scan_from(from, look);
  if (seen.size() < looks) expected.scan_from(std::string(), look);
  std::ranges::sort(seen);
  for (auto& [until, key] : seen) {
    if (until >= transaction.settled_now() && kExpected.texts(transaction.fleet()).size() < kMostExpected) break;
    kExpected.drop(transaction, key);
  }
}

void keep_expectation(Transaction& transaction, const Uuid& uuid, const Advertised& said) {
  make_room_to_expect(transaction, uuid.text());
  kExpected.put(transaction, uuid.text(), {said, transaction.now() + kExpectedFor});
}

// A value follows the flavor when the flavor's changes, and otherwise stays as the operator left it.
template <typename Value>
void follow_flavor(Value& value, const Value& said_before, const Value& said_now) {
  if (said_now != said_before && (said_now != Value() || value == said_before)) value = said_now;
}

void advertise(Consumer& consumer, const Advertised& now, bool may_be_new_flavor) {
  Constraints constraints = consumer.constraints();
  // With no record of the flavor, only what is unset is safe to fill in.
  const Advertised own{consumer.workload_class.empty() ? Symbol() : now.workload_class,
                       {constraints.limits.max_slowdown > 0 ? now.limits.max_slowdown : 0,
                        constraints.limits.min_qoe > 0 ? now.limits.min_qoe : 0}};
  const Advertised before = constraints.advertised.value_or(may_be_new_flavor ? Advertised() : own);
  follow_flavor(consumer.workload_class, before.workload_class, now.workload_class);
  follow_flavor(constraints.limits.max_slowdown, before.limits.max_slowdown, now.limits.max_slowdown);
  follow_flavor(constraints.limits.min_qoe, before.limits.min_qoe, now.limits.min_qoe);
  if (constraints.advertised || now != Advertised()) constraints.advertised = now;
  consumer.set_constraints(constraints);
}

}  // namespace

void expect_workload(Transaction& transaction, const Workload& workload) {
  const auto uuid = Uuid::parse(workload.name);
  if (!uuid) invalid("workload.name: to be remembered, it must be the consumer's UUID.");
  const Advertised said{workload.workload_class, workload.constraints.limits};
  const Consumer* running = transaction.fleet().consumer(*uuid);
  if (running == nullptr) {
    const bool is_news = said != Advertised() || stand_in_of(transaction.fleet(), *uuid) != nullptr;
    is_news ? keep_expectation(transaction, *uuid, said) : forget_expectation(transaction, *uuid);
    return;
  }
  Consumer described = *running;
  advertise(described, said, true);
  if (described.workload() != running->workload()) transaction.amend_consumer(std::move(described));
}

void expect_return(Transaction& transaction, const Consumer& consumer) {
  if (const auto& said = consumer.constraints().advertised) keep_expectation(transaction, consumer.uuid, *said);
}

void meet_expectation(Transaction& transaction, Consumer& consumer, bool was_resized) {
  if (kExpected.texts(transaction.fleet()).empty()) return;
  if (const auto expected = kExpected.get(transaction.fleet(), consumer.uuid.text()))
    advertise(consumer, expected->said, was_resized);
  forget_expectation(transaction, consumer.uuid);
}

void forget_expectation(Transaction& transaction, const Uuid& uuid) { kExpected.drop(transaction, uuid.text()); }

}  // namespace berth

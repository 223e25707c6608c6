#include "service/ledger/expectations.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "service/ledger/migrations.h"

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
    if (until >= transaction.settled_now() && transaction.fleet().documents(kExpected).size() < kMostExpected) break;
    transaction.record(DropDocument{kExpected, std::move(key)});
  }
}

void keep_expectation(Transaction& transaction, const Uuid& uuid, const Advertised& said) {
  make_room_to_expect(transaction, uuid.text());
  transaction.record(
      PutDocument{kExpected, uuid.text(), Cow(json_object([&](JsonWriter& out) {
                    out.field("class", said.workload_class).field("max_slowdown", said.limits.max_slowdown);
                    out.field("min_qoe", said.limits.min_qoe).field("until", transaction.now() + kExpectedFor);
                  }))});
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
  if (transaction.fleet().documents(kExpected).empty()) return;
  const std::string* text = transaction.fleet().document(kExpected, consumer.uuid.text());
  if (text == nullptr) return;
  const Json expected = Json::parse(*text);
  advertise(consumer,
            {Symbol(expected["class"].text()),
             {static_cast<float>(expected["max_slowdown"].number()), static_cast<float>(expected["min_qoe"].number())}},
            was_resized);
  forget_expectation(transaction, consumer.uuid);
}

void forget_expectation(Transaction& transaction, const Uuid& uuid) {
  if (transaction.fleet().document(kExpected, uuid.text()) != nullptr)
    transaction.record(DropDocument{kExpected, uuid.text()});
}

}  // namespace berth

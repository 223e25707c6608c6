#include "service/scheduler/rehearsal.h"

#include "base/clock.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// `rules` has filters alone.
bool admits(const Chain& rules, const Fleet& fleet, const Consumer& consumer) {
  const auto is_gone = [&](const Allocation& each) { return fleet.provider(each.provider) == nullptr; };
  if (std::ranges::any_of(consumer.allocations, is_gone)) return false;
  const NodeId node = home_of(fleet, consumer);
  const Consumer* before = fleet.consumer(consumer.uuid);
  const Workload workload = before != nullptr ? rules.moving(fleet, *before) : consumer.workload();
  if (before == nullptr) return Evaluation(fleet, rules, workload, false).admits(node);
  Fleet without = fleet;
  without.apply(DropConsumer{consumer.uuid});
  return Evaluation(without, rules, workload, false).admits(node);
}

// What has changed between the snapshot and the writer's fleet.
class Interim {
 public:
  Interim(const Fleet& base, Fleet tip, const Chain& chain)
      : base_(&base),
        tip_(std::move(tip)),
        rules_(chain.reading_at_most(Reads::kFleet)),
        is_all_in_doubt_(
            base.rules_stamp() != tip_.rules_stamp() ||
            (chain.has_filter_reading(Reads::kFleet) &&
             !std::ranges::equal(base.pages(), tip_.pages(), {}, &Cow<NodePage>::get, &Cow<NodePage>::get))) {}

  [[nodiscard]] bool has_changed(const Uuid& consumer) const {
    return base_->consumer(consumer) != tip_.consumer(consumer);
  }
  [[nodiscard]] bool has_changed(const std::string& kind, const std::string& key) const {
    return base_->document(kind, key) != tip_.document(kind, key);
  }

  // `fleet` has the rehearsal's earlier changes too.
  [[nodiscard]] bool still_admits(const Fleet& fleet, const Consumer& consumer) const {
    return !is_in_doubt(consumer) || admits(rules_, fleet, consumer);
  }

 private:
  [[nodiscard]] bool is_in_doubt(const Consumer& consumer) const {
    const auto& group = consumer.constraints().group;
    const auto has_changed_tree = [this](const Allocation& each) {
      return base_->tree_of(each.provider) != tip_.tree_of(each.provider);
    };
    return is_all_in_doubt_ || (group && base_->group_counts(group->name) != tip_.group_counts(group->name)) ||
           std::ranges::any_of(consumer.allocations, has_changed_tree);
  }

  const Fleet* base_;
  Fleet tip_;
  Chain rules_;
  bool is_all_in_doubt_;
};

bool claims_again(Transaction& transaction, const Interim& interim, const Consumer& consumer) {
  try {
    check_group(transaction.fleet(), {.name = consumer.name, .constraints = {.group = consumer.constraints().group}});
    if (!interim.still_admits(transaction.fleet(), consumer)) return false;
    transaction.write_consumer(consumer);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Rehearsal::Rehearsal(Snapshot base, const Writer::Job& job) : base_(std::move(base)), outcome_(*base_) {
  Transaction transaction(outcome_, changes_, unix_time());
  job(transaction);
}

void Rehearsal::replay(Transaction& transaction, const Chain& chain, const Mend& mend) const {
  const Interim interim(*base_, transaction.fleet(), chain);
  for (const Change& change : changes_) {
    const auto* put = std::get_if<PutDocument>(&change);
    const auto* drop = std::get_if<DropDocument>(&change);
    if (const auto* claim = std::get_if<PutConsumer>(&change)) {
      const Consumer& consumer = *claim->consumer;
      if (interim.has_changed(consumer.uuid)) throw Overtaken();
      if (!claims_again(transaction, interim, consumer) && !(mend && mend(transaction, consumer))) throw Overtaken();
    } else if (put != nullptr || drop != nullptr) {
      if (put != nullptr ? interim.has_changed(put->kind, put->key) : interim.has_changed(drop->kind, drop->key))
        throw Overtaken();
      transaction.record(change);
    } else if (!std::holds_alternative<TouchProvider>(change)) {  // Claiming does that.
      throw Overtaken();
    }
  }
}

void Rehearsal::write(Writer& writer, const Chain& chain, const Writer::Job& job) const {
  writer.run_long(changes_.size() / 2, job, std::bind_front(admits, chain.reading_at_most(Reads::kFleet)));
}

void try_optimism(const std::function<void()>& optimistic, const std::function<void()>& pessimistic) {
  constexpr int kOptimisticTries = 3;
  for (int tries = 0; tries < kOptimisticTries; ++tries) {
    try {
      return optimistic();
    } catch (const Rehearsal::Overtaken&) {  // NOLINT(bugprone-empty-catch): the next try starts afresh.
    }
  }
  pessimistic();
}

}  // namespace berth

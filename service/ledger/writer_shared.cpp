// The writer on a store that other replicas write to. One thread does it all: a group locks the ledger's head, catches
// up, decides and commits, so every rule is checked against every replica's writes.
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "service/ledger/writer.h"

namespace berth {
namespace {

// Notifications can be lost, and an idle replica must notice an outage too.
constexpr std::chrono::milliseconds kLongestUnchecked{250};

}  // namespace

void Writer::publish(Snapshot fleet) {
  const std::scoped_lock lock(mutex_);
  tip_ = fleet;
  published_.swap(fleet);
}

Snapshot Writer::catch_up(bool to_write) {
  while (true) {
    const auto news = is_behind_ ? std::nullopt : sharing_->catch_up(to_write);
    // From here the store is ahead of the snapshot, until the next one is published.
    is_behind_ = true;
    Snapshot fleet = snapshot();
    if (!news) {
      log(LogLevel::kWarning, "this replica cannot catch up from the journal, and loads the ledger again");
      fleet = reload();
    } else if (!news->empty()) {
      Fleet next = *fleet;
      for (const Change& change : *news) next.apply(change);
      fleet = std::make_shared<const Fleet>(std::move(next));
    }
    publish(fleet);
    is_behind_ = false;
    if (news) return fleet;
  }
}

void Writer::share(std::vector<Task> tasks) {
  const bool writes = std::ranges::any_of(tasks, &Task::is_durable);
  const bool was_healthy = is_healthy();
  Group group{std::move(tasks)};
  try {
    const Snapshot base = catch_up(writes);
    group = decide(std::move(group.tasks), base);
    const Stopwatch watch;
    if (writes) store_->commit(group.changes);
    if (!group.changes.empty()) {
      commit_time_.observe(watch.seconds());
      has_failed_write_ = false;
    }
    publish(group.result);
  } catch (const std::exception& error) {
    if (writes && was_healthy) has_failed_write_ = true;
    if (was_healthy) {
      failures_.add();
      log(LogLevel::kError, "the database failed: {}", error.what());
    }
    {
      const std::scoped_lock lock(mutex_);
      tip_ = nullptr;
    }
    report(group.tasks, storage_failure());
    return;
  }
  if (!was_healthy) log(LogLevel::kInfo, "the database is back");
  report(group.tasks, nullptr);
}

void Writer::share_forever() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_tasks_.wait_for(lock, kLongestUnchecked, [this] { return !queue_.empty() || stopping_; });
    if (queue_.empty() && stopping_) return;
    std::vector<Task> tasks = std::exchange(queue_, {});
    lock.unlock();
    share(std::move(tasks));
    measure_journal(false);
    lock.lock();
  }
}

}  // namespace berth

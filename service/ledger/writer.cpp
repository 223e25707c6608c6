#include "service/ledger/writer.h"

#include <chrono>
#include <future>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::chrono::milliseconds kIdleBeforeTidying{50};
constexpr std::chrono::milliseconds kPauseBetweenReloads{200};
// Fewer tasks than this wait for the commit under way, which they could not join, and are then decided together.
constexpr std::size_t kWorthWaking = 16;
constexpr double kLongJobSeconds = 0.025;
// A sync costs several requests' worth of CPU. So while writers overlap, a small group waits this long for company.
constexpr std::chrono::microseconds kWaitForCompany{200};

std::exception_ptr unavailable(const std::string& detail) {
  return std::make_exception_ptr(Error(Fault::kUnavailable, detail));
}

// Of a job that failed, the feed hears only if it was a request that the ledger turned down.
EventLines as_refusal(EventLines events, const std::exception_ptr& failure) {
  events.clear();
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    if (error.fault() != Fault::kConflict || events.origin.request == Uuid()) return events;
    events.add("refused", [&](JsonWriter& out) {
      if (!events.origin.workload.empty()) out.field("workload", events.origin.workload);
      out.field("detail", error.what());
    });
  } catch (...) {  // NOLINT(bugprone-empty-catch): the caller reports it.
  }
  return events;
}

template <typename Item>
void move_to_end(std::vector<Item>& from, std::vector<Item>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from.clear();
}

}  // namespace

std::exception_ptr Writer::storage_failure() {
  return unavailable("The database failed, so this request was not acknowledged. Send it again.");
}

Writer::Writer(std::unique_ptr<Store> store, std::size_t queue_limit, Metrics& metrics, Hooks hooks)
    : store_(std::move(store)),
      sharing_(store_->sharing()),
      staging_(store_->staging()),
      queue_limit_(queue_limit),
      hooks_(std::move(hooks)),
      failures_(metrics.counter("storage_failures_total", "Failed writes to the database.")),
      long_jobs_(metrics.counter("writer_long_jobs_total", "Jobs that held every other write up for over 25 ms.")),
      long_job_seconds_(metrics.counter("writer_long_job_seconds_total", "For how long those jobs did, in all.")),
      commit_time_(metrics.timer("commit_duration_seconds", "Time to make a group of writes durable.")),
      queue_depth_(metrics.gauge("write_queue_depth", "Writes accepted and not yet answered.")),
      journal_length_(metrics.gauge("journal_length", "Commits that are yet to be folded into the tables.")),
      tip_(std::make_shared<const Fleet>(store_->load())),
      published_(tip_),
      decider_([this] { sharing_ != nullptr ? share_forever() : decide_forever(); }),
      committer_([this] {
        if (sharing_ == nullptr) commit_forever();
      }) {
  if (const Timestamp last_write = newest_event_time(*snapshot()); last_write > 0) doubt_time_after(last_write);
}

Writer::~Writer() {
  const auto signal = [this](bool& flag, bool value, std::condition_variable& waiter) {
    const std::scoped_lock lock(mutex_);
    flag = value;
    waiter.notify_one();
  };
  signal(stopping_, true, has_tasks_);
  decider_.join();
  signal(deciding_, false, has_group_);
  committer_.join();
}

Snapshot Writer::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return published_;
}

bool Writer::is_healthy() const {
  const std::scoped_lock lock(mutex_);
  return tip_ != nullptr;
}

void Writer::enqueue(Task task) {
  std::unique_lock lock(mutex_);
  if (unreported_ >= queue_limit_ || stopping_) {
    lock.unlock();
    task.done(unavailable("Too many writes are waiting. Nothing was changed; try again shortly."));
    return;
  }
  ++unreported_;
  queue_.push_back(std::move(task));
  const bool wakes = unreported_ == 1 || queue_.size() >= kWorthWaking;
  lock.unlock();
  if (wakes) has_tasks_.notify_one();
}

void Writer::await(Task task) {
  const auto outcome = std::make_shared<std::promise<void>>();
  auto future = outcome->get_future();
  task.done = [outcome](const auto& error) { error ? outcome->set_exception(error) : outcome->set_value(); };
  enqueue(std::move(task));
  future.get();
}

void Writer::submit(Job job, Done done) { enqueue({std::move(job), std::move(done), true}); }
void Writer::run(Job job) { await({.job = std::move(job)}); }
void Writer::submit_derivation(Job job, Done done) { enqueue({std::move(job), std::move(done), false}); }
void Writer::run_derivation(Job job) { await({.job = std::move(job), .is_durable = false}); }

void Writer::when_current(Done done) {
  sharing_ != nullptr ? submit_derivation([](Transaction& /*transaction*/) {}, std::move(done)) : done(nullptr);
}

Snapshot Writer::reload() {
  Fleet fleet = store_->load();
  fleet.succeed(*snapshot());
  return std::make_shared<const Fleet>(std::move(fleet));
}

void Writer::note_long_job(double seconds, const Origin& origin) {
  long_jobs_.add();
  long_job_seconds_.add(seconds);
  log(LogLevel::kWarning, "{} held the writer for {:.0f} ms{}",
      origin.why.empty() ? "a background job" : printable(origin.why), 1000 * seconds,
      origin.request != Uuid() ? ", as req-" + origin.request.text() : "");
}

Writer::Group Writer::decide(std::vector<Task> tasks, const Snapshot& base) {
  Group group{std::move(tasks)};
  Fleet fleet = *base;
  // Derived changes are not in the list, so going back starts from after the last of them.
  std::optional<Fleet> checkpoint;
  std::size_t checkpoint_mark = 0;
  const FeedLimits limits = hooks_.feed_limits ? hooks_.feed_limits() : FeedLimits();
  const bool is_mirrored = hooks_.is_mirrored && hooks_.is_mirrored();
  FeedWriter feed;
  for (auto& task : group.tasks) {
    const std::size_t mark = group.changes.size();
    Transaction transaction(fleet, group.changes, unix_time(), task.is_durable);
    transaction.set_mirrored(is_mirrored);
    const Stopwatch watch;
    const auto check_time = [&] {
      if (const double seconds = watch.seconds(); seconds > kLongJobSeconds)
        note_long_job(seconds, transaction.events().origin);
    };
    try {
      if (task.job) task.job(transaction);
      if (hooks_.after_job && task.is_durable) hooks_.after_job(transaction);
      if (task.landing != nullptr) land(*task.landing, transaction, group, feed);
      if (!task.is_durable && group.changes.size() > mark) throw std::logic_error("a derivation recorded a change");
      if (transaction.has_derived()) {
        checkpoint = fleet;
        checkpoint_mark = group.changes.size();
      }
      feed.add(transaction.events());
      check_time();
    } catch (...) {
      task.error = std::current_exception();
      check_time();
      feed.add(as_refusal(std::move(transaction.events()), task.error));
      // Few jobs fail half way, so going back is paid for here rather than by a copy before each job.
      if (group.changes.size() == mark && !transaction.has_derived()) continue;
      group.changes.resize(mark);
      fleet = checkpoint ? *checkpoint : *base;
      for (const auto& change : std::span(group.changes).subspan(checkpoint_mark)) fleet.apply(change);
    }
  }
  for (Change& change : feed.finish(fleet, limits, unix_time()))
    fleet.apply(group.changes.emplace_back(std::move(change)));
  group.result = std::make_shared<const Fleet>(std::move(fleet));
  return group;
}

void Writer::decide_forever() {
  std::unique_lock lock(mutex_);
  bool had_company = false;
  while (true) {
    has_tasks_.wait(lock, [this] { return !queue_.empty() || stopping_; });
    if (queue_.empty()) return;
    if (had_company || queue_.size() > 1) {
      has_tasks_.wait_for(lock, kWaitForCompany, [this] { return queue_.size() >= kWorthWaking || stopping_; });
    }
    had_company = queue_.size() > 1;
    Group group{std::exchange(queue_, {})};
    Snapshot base = tip_;
    lock.unlock();
    if (base) group = decide(std::move(group.tasks), base);
    lock.lock();
    if (base && base == tip_) {
      if (since_branch_) std::ranges::copy(group.changes, std::back_inserter(*since_branch_));
      if (group.staged_at) decided_.staged_at = decided_.changes.size() + *group.staged_at;
      move_to_end(group.tasks, decided_.tasks);
      move_to_end(group.changes, decided_.changes);
      tip_ = group.result;
      std::swap(decided_.result, group.result);
    }
    lock.unlock();
    has_group_.notify_one();
    // Whatever is left was decided on changes that the store has since failed to keep.
    if (!group.tasks.empty()) report(group.tasks, storage_failure());
    group = {};
    base = {};
    lock.lock();
  }
}

void Writer::report(std::vector<Task>& tasks, const std::exception_ptr& failure) {
  std::unique_lock lock(mutex_);
  unreported_ -= tasks.size();
  queue_depth_.set(static_cast<double>(unreported_));
  const bool wakes = !queue_.empty();
  lock.unlock();
  if (wakes) has_tasks_.notify_one();
  const LogBatch batch;
  for (auto& task : tasks) task.done(failure ? failure : task.error);
}

void Writer::commit(Group group) {
  try {
    const Stopwatch watch;
    if (const std::span changes = group.changes; group.staged_at || !changes.empty()) {
      group.staged_at ? staging_->commit_staged(changes.first(*group.staged_at), changes.subspan(*group.staged_at))
                      : store_->commit(changes);
      commit_time_.observe(watch.seconds());
      has_failed_write_ = false;
    }
  } catch (const std::exception& error) {
    recover(error.what(), std::move(group.tasks));
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    std::swap(published_, group.result);
  }
  std::vector<Task> chores;
  for (Task& task : group.tasks) {
    if (task.on_store) chores.push_back(std::exchange(task, {}));
  }
  std::erase_if(group.tasks, [](const Task& task) { return !task.done; });
  report(group.tasks, nullptr);
  if (chores.empty()) return;
  try {
    for (const Task& chore : chores) chore.on_store();
  } catch (const std::exception& error) {
    recover(error.what(), std::move(chores));
    return;
  }
  report(chores, nullptr);
}

// After an I/O error only the store knows what it kept, so nothing more is decided until it has been read back.
void Writer::recover(std::string_view cause, std::vector<Task> lost) {
  failures_.add();
  has_failed_write_ = true;
  log(LogLevel::kError, "the database failed: {}", cause);
  std::unique_lock lock(mutex_);
  tip_ = nullptr;
  since_branch_.reset();
  move_to_end(decided_.tasks, lost);
  decided_ = {};
  while (!tip_ && (deciding_ || !lost.empty())) {
    lock.unlock();
    Snapshot reloaded;
    try {
      reloaded = reload();
    } catch (const std::exception& error) {
      if (!lost.empty()) log(LogLevel::kError, "cannot read the database back yet: {}", error.what());
    }
    lock.lock();
    if (reloaded) published_ = tip_ = reloaded;
    lock.unlock();
    report(lost, storage_failure());
    lost.clear();
    lock.lock();
    has_group_.wait_for(lock, kPauseBetweenReloads, [this] { return tip_ || !deciding_; });
  }
}

void Writer::measure_journal(bool is_forced) {
  if ((!is_forced && journal_measured_.seconds() < 1) || !is_healthy()) return;
  journal_measured_ = {};
  try {
    journal_length_.set(static_cast<double>(store_->journal_length()));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next write meets the same failure, and reports it.
  }
}

void Writer::commit_forever() {
  bool untidy = true;
  auto patience = kIdleBeforeTidying;
  while (true) {
    std::unique_lock lock(mutex_);
    const auto has_work = [this] { return !decided_.tasks.empty() || !deciding_; };
    if (!untidy) has_group_.wait(lock, has_work);
    if (has_group_.wait_for(lock, patience, has_work)) {
      Group group = std::exchange(decided_, {});
      lock.unlock();
      if (group.tasks.empty()) return;
      commit(std::move(group));
      measure_journal(false);
      untidy = true;
      patience = kIdleBeforeTidying;
      continue;
    }
    lock.unlock();
    try {
      untidy = store_->tidy();
      measure_journal(!untidy);
      patience = {};
    } catch (const std::exception& error) {
      untidy = false;
      recover(error.what(), {});
    }
  }
}

}  // namespace berth

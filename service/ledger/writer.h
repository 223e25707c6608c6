// The one path by which the ledger changes.
//
// One thread runs jobs on a private tip. A second commits their changes in groups, publishes the snapshot, and only
// then reports. A refusal waits too, since it may rest on changes that are not yet durable.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "base/clock.h"
#include "base/metrics.h"
#include "core/store.h"
#include "service/events/feed.h"
#include "service/ledger/branch.h"

namespace berth {

using Snapshot = std::shared_ptr<const Fleet>;

// Safe on any thread.
class Writer {
 public:
  using Job = std::function<void(Transaction&)>;
  // Receives null once the job is durable, or else why it is not. It must be quick and must not throw.
  using Done = std::function<void(const std::exception_ptr&)>;

  // These are called on the thread that decides.
  struct Hooks {
    Job after_job;  // Part of the job.
    std::function<FeedLimits()> feed_limits;
    std::function<bool()> is_mirrored;
  };

  // Loads the ledger, or throws Error.
  Writer(std::unique_ptr<Store> store, std::size_t queue_limit, Metrics& metrics, Hooks hooks = {});
  // Finishes the jobs that were submitted.
  ~Writer();

  // Holds every write that has been reported done, and nothing that is not durable.
  [[nodiscard]] Snapshot snapshot() const;
  // False from a failure of the store until the ledger has been read back.
  [[nodiscard]] bool is_healthy() const;
  // False from a failed write until one succeeds. A full disk can still be read.
  [[nodiscard]] bool takes_writes() const { return is_healthy() && !has_failed_write_; }

  void submit(Job job, Done done);
  // Waits, and throws what went wrong.
  void run(Job job);
  // The same for a job that changes about `size` things. A large one runs on the calling thread, perhaps several times,
  // while other writes go on. `judge` is asked about the claims that those make.
  void run_long(std::size_t size, const Job& job, const Branch::Judge& judge = {});
  // Throws the exception that is being handled as a job's, for work that was refused away from the writer. So the feed
  // hears of the refusal, and it waits for the changes that it may rest on.
  void refuse(const Origin& origin);
  // `submit` and `run` for a job that only derives, which need not lock a shared ledger.
  void submit_derivation(Job job, Done done);
  void run_derivation(Job job);
  // Calls `done` once the snapshot holds every write that any replica has acknowledged so far.
  void when_current(Done done);

  // Null unless other replicas may write too.
  [[nodiscard]] Sharing* sharing() const { return sharing_; }

 private:
  struct Landing {
    Branch branch;
    FeedWriter feed;
  };
  struct Task {
    Job job;
    Done done;
    bool is_durable = true;
    std::function<void()> on_store;  // In place of a job, for the thread that commits.
    Landing* landing = nullptr;      // It lands after the job.
    std::exception_ptr error;
  };
  struct Group {
    std::vector<Task> tasks;
    std::vector<Change> changes;
    Snapshot result;
    std::optional<std::size_t> staged_at;  // Where in `changes` those of a branch that has landed belong.
  };

  static std::exception_ptr storage_failure();
  void enqueue(Task task);
  void await(Task task);
  [[nodiscard]] Snapshot reload();
  void decide_forever();
  Group decide(std::vector<Task> tasks, const Snapshot& base);
  void note_long_job(double seconds, const Origin& origin);
  void commit_forever();
  // On the thread that uses the store; at most once a second, unless it is forced.
  void measure_journal(bool is_forced);
  void commit(Group group);
  void recover(std::string_view cause, std::vector<Task> lost);
  void report(std::vector<Task>& tasks, const std::exception_ptr& failure);

  // In writer_long.cpp.
  void run_on_branch(const Job& job, const Branch::Judge& judge);
  // The tip, and the changes that have led to it since the last call.
  std::pair<Snapshot, std::vector<Change>> take_news();
  void land(Landing& landing, Transaction& transaction, Group& group, FeedWriter& feed);

  // In writer_shared.cpp.
  void share_forever();
  void share(std::vector<Task> tasks);
  Snapshot catch_up(bool to_write);
  void publish(Snapshot fleet);

  std::unique_ptr<Store> store_;
  Sharing* sharing_;
  Staging* staging_;
  bool is_behind_ = false;  // The snapshot lacks changes that the shared store has handed out.
  std::size_t queue_limit_;
  Hooks hooks_;
  Metrics::Counter failures_;
  Metrics::Counter long_jobs_;
  Metrics::Counter long_job_seconds_;
  Metrics::Timer commit_time_;
  Metrics::Gauge queue_depth_;
  Metrics::Gauge journal_length_;
  Stopwatch journal_measured_;

  std::mutex branch_mutex_;
  mutable std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::condition_variable has_group_;
  std::vector<Task> queue_;
  std::size_t unreported_ = 0;
  Group decided_;
  Snapshot tip_;  // Null while the store is failing.
  Snapshot published_;
  std::optional<std::vector<Change>> since_branch_;  // Kept while there is a branch that could still land.
  bool stopping_ = false;
  bool deciding_ = true;
  std::atomic<bool> has_failed_write_ = false;

  std::thread decider_;
  std::thread committer_;
};

}  // namespace berth

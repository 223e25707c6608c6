// Brings the ledger into line with a cloud, whichever cloud that is.
#pragma once

#include "service/ledger/writer.h"

namespace berth {

// One thing to record. A job that throws Error must leave the ledger whole, since the others of its batch go on.
struct CloudStep {
  std::string subject;  // Such as "pod 'default/web'", for the log.
  Writer::Job job;
  std::string failure;
};

// For one thread. The writer must outlive it.
class Reconciler {
 public:
  // `source` is who events say made the changes. With `dry_run` they are only logged.
  Reconciler(Writer& writer, std::string source, std::function<bool()> may_write, bool dry_run = false)
      : writer_(&writer), source_(std::move(source)), may_write_(std::move(may_write)), dry_run_(dry_run) {}

  [[nodiscard]] Snapshot fleet() const { return writer_->snapshot(); }

  // Runs the steps in order, a few hundred to a job, so that decisions come in between. It sets the `failure` of those
  // that the ledger refuses, logs each failure once, and returns how many there were.
  std::size_t apply(std::span<CloudStep> steps);

 private:
  void run(std::span<CloudStep> batch);

  Writer* writer_;
  std::string source_;
  std::function<bool()> may_write_;
  bool dry_run_;
  std::map<std::string, std::string> logged_failures_;  // By subject.
  std::map<std::string, std::string> logged_changes_;
};

}  // namespace berth

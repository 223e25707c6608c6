#include "service/cloud/reconciler.h"

#include "base/error.h"
#include "base/log.h"

namespace berth {

void Reconciler::run(std::span<CloudStep> batch) {
  const auto attempt = [](CloudStep& step, Transaction& transaction) {
    try {
      step.job(transaction);
    } catch (const Error& error) {
      step.failure = error.what();
    }
  };
  if (!dry_run_) {
    return writer_->run([&](Transaction& transaction) {
      transaction.set_mirrored(false);
      transaction.events().origin.by = source_;
      for (CloudStep& step : batch) attempt(step, transaction);
    });
  }
  Fleet copy = *fleet();
  for (CloudStep& step : batch) {
    std::vector<Change> changes;
    Transaction transaction(copy, changes, unix_time(), true);
    attempt(step, transaction);
    for (const auto& line : transaction.events().lines()) {
      if (std::exchange(logged_changes_[step.subject], line.json) != line.json)
        log(LogLevel::kInfo, "{} would change the {}: {}", source_, step.subject, line.json);
    }
  }
}

std::size_t Reconciler::apply(std::span<CloudStep> steps) {
  constexpr std::size_t kStepsPerJob = 256;
  for (std::size_t first = 0; first < steps.size(); first += kStepsPerJob) {
    if (!may_write_()) fail(Fault::kUnavailable, "this replica has stopped following the cloud");
    run(steps.subspan(first, std::min(kStepsPerJob, steps.size() - first)));
  }
  std::size_t failures = 0;
  for (const CloudStep& step : steps) {
    failures += step.failure.empty() ? 0 : 1;
    if (step.failure.empty()) {
      logged_failures_.erase(step.subject);
    } else if (std::exchange(logged_failures_[step.subject], step.failure) != step.failure) {
      log(LogLevel::kWarning, "cannot sync the {}: {}; trying again", step.subject, step.failure);
    }
  }
  return failures;
}

}  // namespace berth

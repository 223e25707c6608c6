// Corrects the slowdown model by what is reported of running workloads, and keeps the score of its error.
#pragma once

#include "service/demand/tracker.h"
#include "service/jobs/job.h"
#include "service/matrix/learning.h"

namespace berth {

struct SlowdownReport {
  const Consumer* workload = nullptr;
  float slowdown = 1;
};

// Safe on any thread.
class Feedback {
 public:
  explicit Feedback(const JobContext& context);

  // A report teaches the matrix what is left of it after the wait for a core. One that cannot, for lack of classes,
  // counts as a measured wait instead. `observations` go to the matrix with them, all or none.
  // Returns how many reports were of use. Throws Error.
  std::size_t take(const Fleet& fleet, std::span<const SlowdownReport> reports,
                   std::vector<TypedObservation> observations = {});
  // Calls `done` once all observations and samples so far are stored and in force.
  void when_settled(Writer::Done done);
  // The samples of QoE among these that are fresh, and newer than any that is kept, as reports.
  [[nodiscard]] std::vector<SlowdownReport> reports_in(const Fleet& fleet, std::span<const Sample> samples) const;

 private:
  [[nodiscard]] std::optional<Sample> implied_wait(const Uuid& workload, float excess) const;

  JobContext context_;
  MatrixLearning* learning_ = &context_.jobs->get<MatrixLearning>();
  DemandTracker* demand_ = &context_.jobs->get<DemandTracker>();
  Metrics::Gauge error_gauge_;
  std::mutex mutex_;
  double error_ = 0;
  double reports_ = 0;
};

}  // namespace berth

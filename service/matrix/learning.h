// Takes observations from requests, and learns from them on a thread of its own.
#pragma once

#include <map>
#include <mutex>

#include "base/ticker.h"
#include "service/jobs/job.h"
#include "service/matrix/matrix_learner.h"
#include "service/matrix/reports.h"

namespace berth {

// Safe on any thread.
class MatrixLearning {
 public:
  // Returns with all that was learnt before in force again.
  explicit MatrixLearning(const JobContext& context);
  // Stores the observations that are still waiting.
  ~MatrixLearning();

  // Takes all, or throws Error and takes none. `fleet` is the one against which they were read.
  void take(const Fleet& fleet, std::vector<TypedObservation> observations);
  // Calls `done`, on the learning thread, once all that were taken so far are durable and in force.
  void when_settled(Writer::Done done);

 private:
  struct Pending {
    TypedObservation seen;
    std::string epoch;
  };

  void learn();
  void renew_learners(const Fleet& fleet);
  void study(const Fleet& fleet, const std::vector<Pending>& pending);
  void publish_learners();

  Writer* writer_;
  Metrics::Counter learnt_;
  Metrics::Counter dropped_;
  std::map<Symbol, MatrixLearner> learners_;  // The learning thread's own.

  std::mutex mutex_;
  std::vector<Pending> pending_;
  std::size_t pending_terms_ = 0;
  std::vector<Writer::Done> waiters_;

  std::optional<Ticker> ticker_;
};

}  // namespace berth

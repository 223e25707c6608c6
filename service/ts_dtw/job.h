// TS-DTW's work in the background: cells from solo profiles, records from finished workloads, and the nodes' matches.
#pragma once

#include <optional>

#include "base/ticker.h"
#include "service/jobs/job.h"
#include "service/ts_dtw/estimator.h"
#include "service/ts_dtw/matcher.h"
#include "service/ts_dtw/recorder.h"

namespace berth {

class TsDtwJob {
 public:
  // Returns with the ledger's profiles and records in force again.
  explicit TsDtwJob(const JobContext& context);

  ProfileEstimator& estimator() { return estimator_; }
  HistoryMatcher& matcher() { return matcher_; }

 private:
  ProfileEstimator estimator_;
  HistoryRecorder recorder_;
  HistoryMatcher matcher_;
  std::optional<Ticker> ticker_;
};

}  // namespace berth

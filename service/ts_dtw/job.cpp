#include "service/ts_dtw/job.h"

namespace berth {

TsDtwJob::TsDtwJob(const JobContext& context) : estimator_(*context.writer), recorder_(context), matcher_(context) {
  estimator_.refresh();
  matcher_.refresh();
  ticker_.emplace("TS-DTW", std::chrono::milliseconds(500), [this, writer = context.writer] {
    if (!writer->is_healthy()) return;
    estimator_.refresh();
    recorder_.gather();
    matcher_.refresh();
  });
}

}  // namespace berth

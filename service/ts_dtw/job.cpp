#include "service/ts_dtw/job.h"

#include <future>

#include "service/matrix/learning.h"

namespace berth {

TsDtwJob::TsDtwJob(const JobContext& context) : estimator_(*context.writer), recorder_(context), matcher_(context) {
  estimator_.refresh();
  matcher_.refresh();
  // The matrices were first learnt without the cells from solo profiles, so it waits for a round that has them.
  if (profile_estimates(*context.writer->snapshot())) {
    const auto settled = std::make_shared<std::promise<void>>();
    context.jobs->get<MatrixLearning>().when_settled(
        [settled](const std::exception_ptr& /*failure*/) { settled->set_value(); });
    settled->get_future().wait();
  }
  ticker_.emplace("TS-DTW", std::chrono::milliseconds(500), [this, writer = context.writer] {
    if (!writer->is_healthy()) return;
    estimator_.refresh();
    recorder_.gather();
    matcher_.refresh();
  });
}

const JobRegistration<TsDtwJob> kTsDtwJobRegistration;

}  // namespace berth

#include "api/v1/estimates.h"

#include "service/matrix/learning.h"
#include "service/ts_dtw/job.h"

namespace berth::v1 {

Outcome with_estimates_in_force(Call& call, WriteJob job) {
  Service& service = call.service;
  Response response;
  service.writer().run([&](Transaction& transaction) { response = job(transaction); });
  service.job<TsDtwJob>().estimator().refresh();
  return respond_after([&service](Writer::Done done) { service.job<MatrixLearning>().when_settled(std::move(done)); },
                       std::move(response));
}

}  // namespace berth::v1

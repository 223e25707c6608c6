#include "api/v1/estimates.h"

#include "service/ts_dtw/job.h"

namespace berth::v1 {

Outcome with_estimates_in_force(Call& call, WriteJob job) {
  Service& service = call.service;
  Response response;
  service.writer().run([&](Transaction& transaction) { response = job(transaction); });
  service.ts_dtw().estimator().refresh();
  return respond_after([&service](Writer::Done done) { service.learning().when_settled(std::move(done)); },
                       std::move(response));
}

}  // namespace berth::v1

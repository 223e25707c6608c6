#include "api/measure/estimates.h"

#include "service/history/historian.h"

namespace berth::measure {

Outcome with_estimates_in_force(Call& call, WriteJob job) {
  Service& service = call.service;
  Response response;
  service.writer().run([&](Transaction& transaction) { response = job(transaction); });
  service.historian().estimator().refresh();
  return Deferred{std::move(response),
                  [&service](Writer::Done done) { service.learning().when_settled(std::move(done)); }};
}

}  // namespace berth::measure

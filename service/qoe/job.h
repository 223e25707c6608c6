// Runs the forecaster and the rescheduler in the service.
#pragma once

#include <set>

#include "base/ticker.h"
#include "service/jobs/job.h"
#include "service/plans/rebalancer.h"
#include "service/qoe/breaches.h"
#include "service/qoe/forecaster.h"

namespace berth {

class QoeJob {
 public:
  explicit QoeJob(const JobContext& context);

 private:
  void forecast();
  void publish_metrics(const QoePredictions& predictions);
  void reschedule();

  JobContext context_;
  Rebalancer* rebalancer_ = &context_.jobs->get<Rebalancer>();
  Metrics::Gauge in_breach_;
  // Each belongs to its ticker's thread.
  QoeForecaster forecaster_;
  std::map<Symbol, bool> drifted_;
  std::set<Symbol> metered_;
  BreachTracker breaches_;
  Ticker forecasts_;
  Ticker rescues_;
};

}  // namespace berth

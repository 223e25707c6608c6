// Runs the forecaster and the rescheduler in the service.
#pragma once

#include <set>

#include "service/qoe/breaches.h"
#include "service/qoe/forecaster.h"
#include "service/ticker.h"
#include "service/workshop.h"

namespace berth {

class QoeWatch {
 public:
  explicit QoeWatch(const Workshop& workshop);

 private:
  void forecast();
  void publish_metrics(const QoeOutlook& outlook);
  void reschedule();

  Workshop workshop_;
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

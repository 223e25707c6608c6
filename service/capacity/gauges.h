// Capacity, for /metrics.
#pragma once

#include <mutex>

#include "base/metrics.h"
#include "core/fleet.h"
#include "service/settings/sections.h"

namespace berth {

// Safe on any thread. In a large fleet the figures are worked out less often than they are asked for.
class CapacityGauges {
 public:
  void add_to(std::vector<Metrics::Family>& families, const Fleet& fleet, const Sections& config);

 private:
  std::mutex mutex_;
  std::vector<Metrics::Family> known_;
  double fresh_until_ = 0;
};

}  // namespace berth

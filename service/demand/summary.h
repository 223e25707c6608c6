// A workload's or a node's demand, for people to look at.
#pragma once

#include "service/demand/tracker.h"

namespace berth::demand {

// In cores, megabytes or bytes a second. What is not known is NaN.
struct UseSummary {
  float mean = NAN;
  float peak = NAN;
  std::array<float, kHoursInDay> by_hour{};
  std::array<float, 7> by_weekday{};  // From Monday.
};

struct Summary {
  UseSummary cores;
  BySupply<UseSummary> supplies;
  double days = 0;  // That its samples span.
  // "samples"; "node" or "typical" for a workload that has none; "unknown".
  std::string_view source = "unknown";
  Timestamp last_sample = 0;  // To five minutes; 0 if there is none.
};

// Hours and weekdays are those of a clock that is `hours_ahead` of UTC.
Summary summarise(const DemandTracker& tracker, const Fleet& fleet, const Consumer& workload, std::int64_t hours_ahead);
// That of the workloads which run there now, wherever they ran before, and of the node's own load.
Summary summarise(const DemandTracker& tracker, const Fleet& fleet, const Node& node, std::int64_t hours_ahead);

}  // namespace berth::demand

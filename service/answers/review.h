// What a period came to: its waits, its plans and its incidents.
#pragma once

#include "service/answers/timeline.h"
#include "service/plans/progress.h"

namespace berth::answers {

// In core-hours, of the work whose wait was measured.
struct DayOfWaits {
  Timestamp time = 0;
  double wanted = 0;
  double waited = 0;
};

// Hours in a row in which a tenth of a node's work waited, or its memory was full.
struct Incident {
  std::string node;
  Period period;
  double waited = 0;  // Core-hours.
  bool is_out_of_memory = false;
  MeasuredHour worst;
};

struct PlanReview {
  Timestamp time = 0;
  std::string goal;
  std::int64_t done = 0;
  CoreUse before;  // Measured on its nodes; the wait is NaN if it was not.
  CoreUse after;
};

struct FailedMove {
  Timestamp time = 0;
  std::string workload;
  std::string from;
  std::string to;
  std::string detail;
};

struct Review {
  std::vector<DayOfWaits> days;
  std::vector<Incident> incidents;  // The worst few.
  std::int64_t incident_count = 0;
  std::vector<PlanReview> plans;  // The newest few.
  std::int64_t plan_count = 0;
  std::array<std::int64_t, kMoveStateNames.size()> moves{};
  std::vector<FailedMove> failures;
};

Review review_period(const DemandTracker& tracker, const TelemetryStore& telemetry, const Fleet& fleet, Period period);

}  // namespace berth::answers

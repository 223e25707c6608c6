// What was measured of a workload or a node in each hour, where, and who else was busy.
#pragma once

#include "models/demand/shifts.h"
#include "service/answers/period.h"
#include "service/demand/tracker.h"

namespace berth::answers {

struct BusyWorkload {
  std::string name;
  Uuid uuid;
  float cores = 0;
};

// What was not measured is NaN.
struct MeasuredHour {
  Timestamp time = 0;
  std::string node;   // Empty if it is not known.
  float cores = NAN;  // Wanted: those that it had, and those that it waited for.
  float waiting = 0;
  float memory_mb = NAN;
  bool is_wait_measured = false;  // If not, it was inferred from how full the node was.
  bool is_out_of_memory = false;  // Its node was. Then the slowdown is only the least that it can have been.
  std::vector<BusyWorkload> top;  // A node's residents, or a workload's neighbours; the busiest first.

  [[nodiscard]] float slowdown() const;
};

struct PastMove {
  Timestamp time = 0;
  std::string workload;
  std::string from;
  std::string to;  // Empty if it was released.
};

struct History {
  std::string name;
  bool is_gone = false;
  std::vector<MeasuredHour> hours;  // Those with samples.
  std::vector<PastMove> moves;
  std::vector<demand::Shift> changes;
};

// The workload may be gone. Throws Error if berth has never heard of it.
History workload_history(const DemandTracker& tracker, const Fleet& fleet, std::string_view name, Period period);
History node_history(const DemandTracker& tracker, const Fleet& fleet, const Node& node, Period period);

}  // namespace berth::answers

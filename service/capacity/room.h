// How many more of a workload the chain would place.
#pragma once

#include <map>

#include "service/capacity/scenario.h"
#include "service/scheduler/evaluation.h"

namespace berth {

struct RoomRequest {
  Workload workload;
  Scenario scenario;
  std::optional<Symbol> survive;  // A label, or empty for the node.
  double time_limit_seconds = 5;
};

struct Room {
  std::int64_t fits = 0;
  std::string limited_by;
  std::map<std::string, std::int64_t> limits;  // How many nodes each resource or filter would stop in the end.
  bool is_lower_bound = false;
  std::vector<std::string> stranded;   // Those that were to be placed first, and could not be.
  std::vector<std::string> uncovered;  // With `survive`: the domains that cannot fail even now.
  std::string note;                    // What the count takes for granted.
  double slowdown_before = NAN;        // The mean today, and in the scenario.
  double slowdown_after = NAN;
};

Room count_room(Fleet fleet, const Chain& chain, const RoomRequest& request);

}  // namespace berth

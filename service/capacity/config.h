#pragma once

#include "service/events/feed.h"
#include "service/settings/settings.h"

namespace berth {

struct CapacityConfig {
  Timestamp preemption_timeout_seconds = 0;
  std::vector<std::string> failover_scopes;  // For /metrics.
  FeedLimits feed;
};

inline CapacityConfig read_capacity(Options& capacity, Options& events) {
  return {capacity.integer("preemption_timeout", {300, 1, 1e8}),
          capacity.has("failover_scopes") ? capacity.list("failover_scopes") : std::vector<std::string>{"node"},
          {events.integer("keep", {100'000, 0, 1e8}),
           static_cast<Timestamp>(86'400 * events.number("keep_days", {30, 0, 1e5}))}};
}

}  // namespace berth

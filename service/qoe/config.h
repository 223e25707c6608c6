#pragma once

#include "base/options.h"

namespace berth {

struct ReschedulerConfig {
  bool enabled = true;
  double patience_seconds = 10;  // How long a workload may miss its objective.
};

inline ReschedulerConfig read_rescheduler(Options& options) {
  const ReschedulerConfig defaults;
  return {.enabled = options.flag("enabled", defaults.enabled),
          .patience_seconds = options.number("after", {defaults.patience_seconds, 0, 1e7})};
}

}  // namespace berth

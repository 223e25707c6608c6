// Reads the body of POST /v1/telemetry.
#pragma once

#include <set>

#include "api/call.h"
#include "service/telemetry/sample.h"

namespace berth::v1 {

struct SampleBatch {
  std::vector<Sample> samples;
  std::size_t accepted = 0;
  // An agent may report a workload that has just ended, which must not cost it the rest of its batch.
  std::size_t skipped = 0;
  std::set<std::string> unknown;  // The first few names of those.
  std::string warning;  // Of the first `cpu_wait` or `memory` that is not per cent, and so not part of any profile.
};

// Throws Error, naming the field or the line. Those two names may be a client's own metrics, in any unit, so they are
// refused only if the reading `is_strict`.
SampleBatch read_samples(Call& call, bool is_strict);

}  // namespace berth::v1

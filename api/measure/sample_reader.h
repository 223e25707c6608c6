// Reads the body of POST /v1/telemetry.
#pragma once

#include <set>

#include "api/call.h"
#include "service/telemetry/sample.h"

namespace berth::measure {

struct SampleBatch {
  std::vector<Sample> samples;
  std::size_t accepted = 0;
  // An agent may report a workload that has just ended, which must not cost it the rest of its batch.
  std::size_t skipped = 0;
  std::set<std::string> unknown;  // The first few names of those.
};

// Throws Error, naming the field or the line.
SampleBatch read_samples(Call& call);

}  // namespace berth::measure

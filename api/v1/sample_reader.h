// Reads the body of POST /v1/telemetry, as JSON or as CSV.
#pragma once

#include "api/call.h"
#include "api/v1/sample_batch.h"

namespace berth::v1 {

// Throws Error, naming the field or the line.
SampleBatch read_samples(Call& call);

// The line of the header in a table of samples, for a client that sends one in pieces. Throws Error if there is none.
std::size_t line_of_sample_header(std::string_view text);

}  // namespace berth::v1

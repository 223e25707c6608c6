// What the agent says, to berth and to its log.
#pragma once

#include "agent/host/sampler.h"

namespace berth::agent {

// The samples as JSON objects between commas. What is missing is null.
std::string render_samples(const std::string& node, double unix_time, const std::vector<Measured>& samples);
// The body of POST /v1/telemetry, from such text.
std::string telemetry_body(std::string_view samples);
// The body of PUT /v1/agents/{node}. What goes without resources is only looked up.
std::string registration_body(const Census& census, bool create_node, bool create_workloads);

// A line for each source that the node or some workload lacks.
std::vector<std::string> missing_sources(const std::vector<Measured>& samples);

}  // namespace berth::agent

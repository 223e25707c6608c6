// One timed run of a job.
#pragma once

#include "agent/calibration/processes.h"
#include "agent/calibration/spec.h"

namespace berth::calibration {

// Seconds from the start of `measured` to its end. `neighbour`, unless null, is restarted until then.
// Throws Error, naming the job that failed or ran out of time.
double time_job(Processes& processes, const Method& method, const Job& measured, const Job* neighbour);

}  // namespace berth::calibration

// Runs a whole calibration: which job runs when, and beside which.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/calibration/spec.h"

namespace berth::calibration {

struct Samples {
  std::vector<std::vector<double>> alone_seconds;  // By job.
  // Row by row, a row being the job that suffers: one value a repeat, or none if the pair was left out.
  std::vector<std::vector<double>> slowdown;
};

// NaN if there are no values.
double median_of(std::vector<double> values);

using Progress = std::function<void(const std::string& line)>;

// `budget` limits the number of pairs. Throws Error if it cannot cover every class, if a command fails, or on Ctrl-C;
// no child is left either way. The process must have one thread.
Samples measure(const Spec& spec, std::optional<std::size_t> budget, const Progress& progress);

}  // namespace berth::calibration

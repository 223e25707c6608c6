// What an operator asks to have measured, and how.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace berth::calibration {

struct Job {
  std::string name;     // Its class in the matrix.
  std::string command;  // For /bin/sh. It does a fixed amount of work, and exits with status 0.
};

struct Method {
  std::vector<int> measured_cpus;
  std::vector<int> neighbour_cpus;  // May overlap the others, as on an overcommitted host.
  int repeats = 0;
  double timeout_seconds = 0;
  double warmup_seconds = 0;  // The neighbour's head start.
};

struct Spec {
  Method method;
  std::vector<Job> jobs;
};

inline constexpr int kMaxRepeats = 1000;

// Reads the [calibrate] section. Throws Error for a bad value, and for a CPU that this process may not use.
Method read_method(Options& options);

}  // namespace berth::calibration

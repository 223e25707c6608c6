// The truth in the TS-DTW experiment: how fast the paper's three applications run on one server, and what its counters
// show. Speeds are fitted to the paper's Tables 7 and 8. The paper gives no counter series, so those are made up.
#pragma once

#include <array>
#include <random>
#include <string_view>
#include <vector>

#include "models/ml/series.h"

namespace berth::sim::ts_dtw {

inline constexpr std::size_t kVmsPerServer = 5;
inline constexpr double kStepSeconds = 5;

struct Program {
  std::string_view name;
  double alone_s = 0;
  double crowded_s = 0;  // With five of its kind in each VM.
};
inline constexpr std::array<Program, 3> kPrograms{
    {{"nab", 549, 4800}, {"perlbench", 524, 5802}, {"povray", 551, 6298}}};

struct Job {
  std::size_t program = 0;
  std::size_t vm = 0;
  std::uint64_t number = 0;
  double done = 0;  // From 0 to 1.
};

// A background load that takes from none to `height` of the CPU, and back.
struct Wave {
  double height = 0.3;
  double period_s = 1200;
  double phase = 0;  // From 0 to 1.

  [[nodiscard]] double at(double time_s) const;
};

struct ServerModel {
  // Each job's slowdown while the wave is at nothing.
  [[nodiscard]] std::vector<double> slowdowns() const;
  // Adds a row of TS-DTW's five counters, and keeps the last `window`.
  void sample(double time_s, std::size_t window, std::mt19937_64& random);

  Wave wave;
  std::vector<Job> jobs;
  Series counters;
};

}  // namespace berth::sim::ts_dtw

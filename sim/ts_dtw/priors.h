// What TS-DTW and MFF know before a run: both learn from the same history records.
#pragma once

#include "models/ml/ridge.h"
#include "models/ts_dtw/history.h"
#include "sim/ts_dtw/server_model.h"

namespace berth::sim::ts_dtw {

inline constexpr std::size_t kWindowSamples = 60;

class Priors {
 public:
  // Runs so many random combinations on the server model, each at a random phase of the wave.
  Priors(std::size_t records, Wave wave, std::mt19937_64& random);

  [[nodiscard]] const std::shared_ptr<const History>& history() const { return history_; }
  // MFF: linear in the counters' means.
  [[nodiscard]] double fitted_sensitivity(std::size_t program, const Sketch& recent) const;

 private:
  [[nodiscard]] std::vector<double> means_of(const Sketch& sketch) const;

  std::shared_ptr<const History> history_;
  CounterScale scale_;
  std::array<LinearFit, kPrograms.size()> fits_;
};

}  // namespace berth::sim::ts_dtw

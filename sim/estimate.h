// A mean over trials, with its uncertainty.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace berth::sim {

struct Estimate {
  double mean = 0;
  double margin = 0;  // Half the width of its 95% interval; 0 for a single trial.
  double standard_error = 0;
};

Estimate estimate(const std::vector<double>& values);

template <typename Trial, typename Figure>
Estimate estimate(const std::vector<Trial>& trials, Figure figure) {
  std::vector<double> values(trials.size());
  std::ranges::transform(trials, values.begin(), [&](const Trial& trial) { return std::invoke(figure, trial); });
  return estimate(values);
}

// By how many per cent `ours` is below `theirs`, trial by trial.
Estimate percent_lower(const std::vector<double>& ours, const std::vector<double>& theirs);

}  // namespace berth::sim

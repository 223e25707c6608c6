// Fits the pair model, and finds out how well it does on classes that it has not seen.
#pragma once

#include "models/ts_dtw/pair_model.h"

namespace berth {

struct MeasuredPair {
  std::string sufferer;
  std::string neighbour;
  double slowdown = 1;
};

struct TrainedPairModel {
  PairModel model;
  // Mean absolute errors of the slowdown, over the pairs of each class when all of those are left out of the fit.
  double error = 0;
  double error_of_average = 0;  // Of always answering the other pairs' mean.
};

// Both classes of every pair must have a profile. Throws Error if there is too little to learn from.
TrainedPairModel train_pair_model(const SoloProfiles& profiles, std::span<const MeasuredPair> pairs, bool with_dtw);

}  // namespace berth

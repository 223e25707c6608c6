// Fits one predictor to some samples.
#pragma once

#include "models/qoe/dataset.h"
#include "models/qoe/member.h"
#include "models/qoe/selection.h"

namespace berth::qoe {

struct Recipe {
  Method method = Method::kRidge;
  FeatureSet features;
  bool has_history = true;
  bool is_logarithmic = false;
  double penalty = 0.03;    // Ridge's, for each sample.
  int depth = 4;            // Of the trees.
  std::size_t batches = 0;  // How long the LSTM trains.
};

Member fit_member(const Dataset& data, const Samples& samples, const Recipe& recipe);

// Trains the LSTM until its error on `held_out` stops falling or its budget is spent. Gives it as it was at its best,
// and sets `recipe.batches` to match.
Member fit_lstm_with_early_stopping(const Dataset& data, const Samples& samples, const Samples& held_out,
                                    Recipe& recipe, const Training& training);

std::vector<float> predict_samples(const Member& member, const Dataset& data, const Samples& samples);
double root_mean_square_error(std::span<const float> predictions, const Samples& samples);

}  // namespace berth::qoe

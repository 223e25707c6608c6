// Chooses among ridge, trees, the LSTM and blends of them, by their errors on later rows than they learned from.
#pragma once

#include "models/qoe/fitting.h"

namespace berth::qoe {

struct Verdict {
  std::vector<Recipe> recipes;
  std::vector<float> weights;  // One for each recipe; they add up to 1.
  double error = 0;            // Root mean square, on the latest fifth of the samples.
};

// Reports each error through `training.progress`, and obeys `training.method`.
Verdict hold_contest(const Dataset& data, const Training& training);

// Such as "0.5 ridge + 0.5 trees".
std::string describe(const Verdict& verdict);

}  // namespace berth::qoe

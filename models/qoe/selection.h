// The sets of features that training tries.
#pragma once

#include "models/qoe/dataset.h"

namespace berth::qoe {

struct FeatureSet {
  std::string name;
  std::vector<std::size_t> columns;
};

// Rank correlation, with ties sharing their mean rank. 0 if either side is constant.
double spearman(std::span<const float> a, std::span<const float> b);

// All features; the paper's, which correlate with the target; and those whose changes correlate with its changes, which
// a column that only drifts along with it does not. No set is empty, or there twice.
std::vector<FeatureSet> feature_sets(const Dataset& data, const Samples& samples);

}  // namespace berth::qoe

// What a QoE model learns from: every run's rows in order, and the labelled ones among them.
#pragma once

#include "models/ml/model_file.h"
#include "models/qoe/window.h"

namespace berth::qoe {

struct Sample {
  std::size_t run_start = 0;  // The first row of its run.
  std::size_t row = 0;
  float target = 0;
  double position = 0;  // In time, from 0 to below 1. Validation trains on earlier samples and tests on later ones.
};
using Samples = std::vector<Sample>;

struct Dataset {
  Series series;             // One run after another, without the columns that can tell nothing.
  std::vector<float> usual;  // Each column's median.
  Samples samples;
  std::string time;  // The time column's name, or empty.

  [[nodiscard]] Window window(const Sample& sample) const {
    return cut_window(series, sample.run_start, sample.row, usual);
  }
  // The samples from position `from` to below `to`, thinned evenly to at most `most`.
  [[nodiscard]] Samples between(double from, double to, std::size_t most = SIZE_MAX) const;
};

// Throws Error if there is too little to learn from.
Dataset load_dataset(const Training& training);

std::vector<float> targets_of(const Samples& samples);

// The value that `share` of `values` lie below. There must be some.
float quantile(std::vector<float> values, double share);

}  // namespace berth::qoe

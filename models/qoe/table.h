// Reads the CSV files that QoE models learn from and predict for.
#pragma once

#include "models/ml/model_file.h"
#include "models/ml/series.h"

namespace berth::qoe {

// A file's rows, in its own order. Without a time column, the times count the rows.
struct Table {
  Series series;
  std::vector<float> targets;  // NaN in a row that has none.
  std::string time;            // The time column's name, or empty.
};

// Every numeric column but the target, the time and the ignored ones. Throws Error, naming the file.
Table read_training_table(const DataFile& file, const Training& training);

// Exactly `features`, and the times if the file has a column named `time`. Throws Error, naming the file.
Series read_features(const DataFile& file, const std::vector<std::string>& features, const std::string& time);

}  // namespace berth::qoe

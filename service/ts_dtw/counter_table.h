// Reads counters from CSV: one class's series, a row for each class, or many classes' series in one table.
#pragma once

#include "models/ml/series.h"

namespace berth {

struct CounterTable {
  // Every column of numbers that is neither a time nor a run time. Rows are in the file's order.
  Series counters;
  std::vector<std::size_t> lines;
  // For each row, or empty if the file has no such column.
  std::vector<std::string> classes;
  std::vector<std::string> neighbours;

  // These rows, in order of time.
  [[nodiscard]] Series series_of(std::vector<std::size_t> rows) const;
};

// `time` names the column of times, if it has none of the usual names. Throws Error, naming the line and column.
CounterTable read_counter_table(std::string_view text, std::string_view time = {},
                                std::span<const std::string> ignore = {});

}  // namespace berth

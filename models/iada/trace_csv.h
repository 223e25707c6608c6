// A workload's samples as a table, a row for each.
#pragma once

#include <cstdint>

#include "models/ml/model_file.h"
#include "models/ml/series.h"

namespace berth::iada {

enum class Columns : std::uint8_t {
  kIada,      // At least one of IADA's metrics. The series has all seven, in their order.
  kLabelled,  // The same, and a label.
  kAny,       // IADA's metrics or, if it has none of them, every column of numbers but the time.
};

struct Trace {
  Series series;  // Its times count the rows from 0.
  std::vector<std::string> labels;
};

// Throws Error, naming the file, line and column.
Trace read_trace(const DataFile& file, Columns wanted);

}  // namespace berth::iada

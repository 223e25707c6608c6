// Slowdown matrices as operators give them: with gaps.
#pragma once

#include <string_view>
#include <vector>

#include "core/matrix.h"

namespace berth {

inline constexpr std::size_t kMaxMatrixClasses = 1024;

struct MeasuredMatrix {
  std::vector<Symbol> classes;
  std::vector<float> slowdown;  // Row by row; NaN where unmeasured.
  float neighbour_vcpus = 0;
};

// Rows may come in any order, and a class may lack its row or its column. Throws Error, naming the line and column.
MeasuredMatrix read_matrix_csv(std::string_view text);

// In the form that `read_matrix_csv` reads, with estimates left empty.
std::string write_matrix_csv(const SlowdownMatrix& matrix);

// Estimates the gaps. It takes up to a second or two for a thousand classes.
SlowdownMatrix with_estimates(const Symbol& node_type, const MeasuredMatrix& measured);

}  // namespace berth

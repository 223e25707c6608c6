// How much each class of workload slows each other down, on one type of node.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/symbol.h"

namespace berth {

inline constexpr double kMaxSlowdown = 1e6;

// The values are the letters that the database stores.
enum class CellSource : char { kMeasured = 'm', kLearned = 'l', kEstimated = 'e' };

std::string_view describe(CellSource source);

struct MatrixCell {
  float slowdown = 1;     // Run time beside the neighbour over run time alone.
  float uncertainty = 0;  // Standard deviation of its logarithm.
  CellSource source = CellSource::kEstimated;

  bool operator==(const MatrixCell&) const = default;
};

// Immutable and complete: every cell has a value. The index `size()` stands for any class that is not listed,
// and holds the averages of the others.
class SlowdownMatrix {
 public:
  // `cells` is row by row; a row is the class that suffers.
  SlowdownMatrix(Symbol node_type, std::vector<Symbol> classes, const std::vector<MatrixCell>& cells,
                 float neighbour_vcpus);

  [[nodiscard]] const Symbol& node_type() const { return node_type_; }
  [[nodiscard]] const std::vector<Symbol>& classes() const { return classes_; }
  [[nodiscard]] std::size_t size() const { return classes_.size(); }
  // The VCPUs that a neighbour had when it was measured, or 0 if a neighbour counts once whatever its size.
  [[nodiscard]] float neighbour_vcpus() const { return neighbour_vcpus_; }

  [[nodiscard]] std::size_t index_of(const Symbol& workload_class) const;
  [[nodiscard]] const MatrixCell& cell(std::size_t sufferer, std::size_t neighbour) const {
    return cells_[(sufferer * (size() + 1)) + neighbour];
  }

 private:
  Symbol node_type_;
  std::vector<Symbol> classes_;
  std::unordered_map<std::uint32_t, std::size_t> index_by_id_;
  std::vector<MatrixCell> cells_;
  float neighbour_vcpus_;
};

}  // namespace berth

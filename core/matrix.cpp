#include "core/matrix.h"

namespace berth {

std::string_view describe(CellSource source) {
  if (source == CellSource::kMeasured) return "measured";
  return source == CellSource::kLearned ? "learned" : "estimated";
}

SlowdownMatrix::SlowdownMatrix(Symbol node_type, std::vector<Symbol> classes, const std::vector<MatrixCell>& cells,
                               float neighbour_vcpus)
    : node_type_(std::move(node_type)),
      classes_(std::move(classes)),
      cells_((size() + 1) * (size() + 1)),
      neighbour_vcpus_(neighbour_vcpus) {
  const std::size_t count = size();
  const std::size_t width = count + 1;
  const auto share = 1 / static_cast<float>(count);
  for (std::size_t row = 0; row < count; ++row) {
    index_by_id_[classes_[row].id()] = row;
    for (std::size_t column = 0; column < count; ++column) {
      const MatrixCell& given = cells[(row * count) + column];
      cells_[(row * width) + column] = given;
      cells_[(row * width) + count].slowdown += (given.slowdown - 1) * share;
      cells_[(count * width) + column].slowdown += (given.slowdown - 1) * share;
    }
    cells_.back().slowdown += (cell(row, count).slowdown - 1) * share;
  }
}

std::size_t SlowdownMatrix::index_of(const Symbol& workload_class) const {
  const auto found = index_by_id_.find(workload_class.id());
  return found == index_by_id_.end() ? size() : found->second;
}

}  // namespace berth

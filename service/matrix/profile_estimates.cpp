#include "service/matrix/profile_estimates.h"

#include <cmath>

#include "service/matrix/matrices.h"

namespace berth {
namespace {

bool has_measured_cell(const SlowdownMatrix& matrix, const Symbol& workload_class) {
  const std::size_t own = matrix.index_of(workload_class);
  for (std::size_t other = 0; other < matrix.size(); ++other) {
    if (matrix.cell(own, other).source == CellSource::kMeasured) return true;
    if (matrix.cell(other, own).source == CellSource::kMeasured) return true;
  }
  return false;
}

SlowdownMatrix estimates_alone(const Symbol& node_type, const ProfileEstimates& estimates) {
  std::vector<MatrixCell> cells;
  for (const float slowdown : estimates.slowdown) cells.push_back({slowdown, estimates.uncertainty});
  return {node_type, estimates.classes, cells, 0};
}

}  // namespace

Cow<ProfileEstimates> profile_estimates(const Fleet& fleet) {
  const auto* cells = fleet.overlays().find<ProfileCells>();
  return cells != nullptr ? cells->estimates : Cow<ProfileEstimates>();
}

Cow<SlowdownMatrix> matrix_without_profiles(const Fleet& fleet, const Symbol& node_type) {
  const auto* own = fleet.matrices().find(node_type);
  if (own == nullptr) return {};
  const auto* cells = fleet.overlays().find<ProfileCells>();
  if (cells == nullptr) return *own;
  const auto filled = cells->types.find(node_type);
  return filled != cells->types.end() && filled->second.in_force.get() == own->get() ? filled->second.upload : *own;
}

Cow<SlowdownMatrix> with_profiles(const Symbol& node_type, const Cow<SlowdownMatrix>& upload,
                                  const Cow<ProfileEstimates>& estimates) {
  if (!estimates) return upload;
  if (!upload) return node_type == kDefaultNodeType ? Cow(estimates_alone(node_type, *estimates)) : upload;

  MeasuredMatrix known{upload->classes()};
  std::vector<bool> is_new(upload->size());
  for (const Symbol& name : std::span(estimates->classes).first(estimates->uploaded)) {
    if (const std::size_t at = upload->index_of(name); at < upload->size()) {
      is_new[at] = !has_measured_cell(*upload, name);
    } else if (known.classes.size() < kMaxMatrixClasses) {
      known.classes.push_back(name);
      is_new.push_back(true);
    }
  }
  if (std::ranges::count(is_new, true) == 0) return upload;

  const std::size_t size = known.classes.size();
  const std::size_t profiled = estimates->classes.size();
  std::vector<std::size_t> profile_of;
  for (const Symbol& name : known.classes)
    profile_of.push_back(std::ranges::find(estimates->classes, name) - estimates->classes.begin());
  std::vector<MatrixCell> cells(size * size, {NAN});
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const std::size_t row = at / size;
    const std::size_t column = at % size;
    if (!is_new[row] && !is_new[column]) {
      cells[at] = upload->cell(row, column);
    } else if (profile_of[row] < profiled && profile_of[column] < profiled) {
      cells[at] = {estimates->slowdown[(profile_of[row] * profiled) + profile_of[column]], estimates->uncertainty};
    }
    known.slowdown.push_back(cells[at].slowdown);
  }
  // The model cannot speak for a partner that has no profile, but the cells around it can.
  if (std::ranges::count(profile_of, profiled) > 0) {
    const SlowdownMatrix completed = with_estimates(node_type, known);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (std::isnan(cells[at].slowdown)) cells[at] = completed.cell(at / size, at % size);
    }
  }
  return Cow(SlowdownMatrix(node_type, std::move(known.classes), cells, upload->neighbour_vcpus()));
}

}  // namespace berth

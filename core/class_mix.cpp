#include "core/class_mix.h"

namespace berth {

ClassMix::Dense* ClassMix::column_for(ClassSlot slot) {
  auto found = std::ranges::find(dense_, slot, &Dense::slot);
  if (found == dense_.end()) found = std::ranges::find(dense_, 0, &Dense::residents);
  if (found == dense_.end() && dense_.size() == kMaxDense) return nullptr;
  Dense& column = found == dense_.end() ? dense_.emplace_back() : *found;
  column.slot = slot;
  return &column;
}

void ClassMix::set_row(std::size_t row, std::span<const Cohort> cohorts) {
  for (auto& column : dense_) {
    column.residents -= std::exchange(column.count[row], 0);
    column.vcpus[row] = 0;
  }
  std::erase_if(listed_, [row](const Listed& entry) { return entry.row == row; });
  for (const auto& cohort : cohorts) {
    const std::int64_t vcpus = cohort.count * cohort.vcpus;  // Never below the count, so one check covers both.
    Dense* column = column_for(cohort.slot);
    if (column != nullptr && column->vcpus[row] + vcpus <= std::numeric_limits<std::uint16_t>::max()) {
      column->residents += cohort.count;
      column->count[row] += cohort.count;
      column->vcpus[row] += vcpus;
    } else {
      listed_.push_back(
          {static_cast<std::uint32_t>(row), cohort.slot, static_cast<float>(cohort.count), static_cast<float>(vcpus)});
    }
  }
}

void ClassMix::add_to(Column<float>& sums, std::span<const float> by_slot, Weight weight) const {
  const bool each = weight == Weight::kEach;
  for (const auto& column : dense_) {
    if (column.residents == 0 || by_slot[column.slot] == 0) continue;
    add_scaled(sums, each ? column.count : column.vcpus, by_slot[column.slot]);
  }
  for (const auto& entry : listed_) sums[entry.row] += by_slot[entry.slot] * (each ? entry.count : entry.vcpus);
}

}  // namespace berth

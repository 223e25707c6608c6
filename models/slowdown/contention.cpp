#include "models/slowdown/contention.h"

#include <cmath>

namespace berth {
namespace {

float log_score(const Levels* levels, const DegradationIndexes& indexes) {
  if (levels == nullptr) return 0;
  float sum = 0;
  for (std::size_t resource = 0; resource < kPressureNames.size(); ++resource) {
    sum += std::log(indexes.of(*levels, resource));
  }
  return sum;
}

}  // namespace

Contention::Contention(const DegradationIndexes& indexes) : roots_(indexes) {
  for (auto& by_level : roots_.values) {
    for (float& value : by_level) value = std::sqrt(value - 1);
  }
}

PaperScore::PaperScore(const Fleet& fleet, const Workload& newcomer, const DegradationIndexes& indexes)
    : newcomer_(log_score(fleet.levels_of(newcomer), indexes)) {
  for (const auto& entry : fleet.census()) by_slot_.push_back(log_score(entry.levels(), indexes));
}

void PaperScore::add_logarithm(const NodePage& page, Column<float>& out) const {
  page.residents().add_to(out, by_slot_, ClassMix::Weight::kEach);
  const auto& residents = page.resident_counts();
  for (std::size_t row = 0; row < kPageRows; ++row) out[row] += residents[row] > 0 ? newcomer_ : 0;
}

}  // namespace berth
